"""The .deb and the .rpm. They hold files only: installing one starts nothing."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

SUMMARY = "Says why a Kubernetes node on AWS did not join its cluster"
DESCRIPTION = "It checks configuration, heals a booting node, and names root causes in logs."
DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def package(folder: Path, version: str, architecture: str, out: Path) -> None:
    """`folder` is what the release's archive holds."""
    if b"INTERP" in subprocess.check_output(["readelf", "--program-headers", folder / "nodejoin"]):
        sys.exit("the binary is not static, so it would not start on a node with an older C library")
    version = version.replace("-", "~")  # which sorts a pre-release before its release
    deb(folder, version, DEBIAN_ARCHITECTURES[architecture], out)
    rpm(folder, version, architecture, out)


def install(folder: Path, root: Path, zsh_folder: str) -> list[Path]:
    places = {
        "nodejoin": "bin/nodejoin",
        "LICENSE": "share/doc/nodejoin/copyright",
        "THIRD-PARTY": "share/doc/nodejoin/THIRD-PARTY",
        "completions/nodejoin.bash": "share/bash-completion/completions/nodejoin",
        "completions/nodejoin.fish": "share/fish/vendor_completions.d/nodejoin.fish",
        "completions/_nodejoin": f"share/zsh/{zsh_folder}/_nodejoin",
    }
    for name, place in places.items():
        (root / "usr" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / name, root / "usr" / place)
    pages = root / "usr/share/man/man1"
    pages.mkdir(parents=True)
    for page in (folder / "man").iterdir():
        (pages / f"{page.name}.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
    return sorted(path for path in root.rglob("*") if path.is_file())


def deb(folder: Path, version: str, architecture: str, out: Path) -> None:
    root = folder.parent / "deb"
    files = install(folder, root, "vendor-completions")
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(f"""\
Package: nodejoin
Version: {version}-1
Architecture: {architecture}
Maintainer: The nodejoin maintainers
Installed-Size: {sum(file.stat().st_size for file in files) // 1024}
Recommends: ca-certificates
Section: admin
Priority: optional
Description: {SUMMARY}
 {DESCRIPTION}
""")
    # Older releases of dpkg cannot read zstd, which Ubuntu's would choose.
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, out], check=True)


def rpm(folder: Path, version: str, architecture: str, out: Path) -> None:
    root = folder.parent / "rpm"
    files = "\n".join(f"/{file.relative_to(root)}" for file in install(folder, root, "site-functions"))
    spec = folder.parent / "nodejoin.spec"
    spec.write_text(f"""\
Name: nodejoin
Version: {version}
Release: 1
Summary: {SUMMARY}
License: Apache-2.0
AutoReqProv: no

%description
{DESCRIPTION}

%install
cp -a '{root}/.' %{{buildroot}}

%files
%defattr(-,root,root)
%dir /usr/share/doc/nodejoin
{files}
""")
    macros = {
        "_topdir": folder.parent / "rpmbuild",
        "_rpmdir": out,
        "_rpmfilename": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
        "_binary_payload": "w9.gzdio",  # Amazon Linux 2 cannot read zstd
        "_build_id_links": "none",
        "__os_install_post": "%{nil}",  # the binary stays the one that was tried
    }
    definitions = [f"--define={name} {value}" for name, value in macros.items()]
    subprocess.run(["rpmbuild", "--quiet", "-bb", "--target", architecture, *definitions, spec], check=True)
