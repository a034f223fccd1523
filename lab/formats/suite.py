"""Gives each output format to the real programs that read it."""

import argparse
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from documents import check_json, check_markdown, check_sarif
from page import check_page
from pipelines import check_action, check_actionlint, check_hook
from playwright.sync_api import sync_playwright
from samples import WrongAnswer, samples


def passes(name: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except WrongAnswer as wrong:
        print(f"WRONG {name}: {wrong}", flush=True)
        return False
    print(f"ok    {name}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sarif-schema", type=Path, required=True)
    parser.add_argument("--keep", type=Path, help="write the pages and their screenshots to this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        work = Path(folder)
        pages = (arguments.keep or work).resolve()
        pages.mkdir(parents=True, exist_ok=True)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        checks: dict[str, Callable[[], None]] = {
            "actionlint": partial(check_actionlint, work),
            "action": partial(check_action, work),
            "pre-commit": partial(check_hook, work),
        }
        for sample in samples(work):
            checks[f"{sample.name}: json"] = partial(check_json, sample)
            checks[f"{sample.name}: sarif"] = partial(check_sarif, sample, arguments.sarif_schema)
            checks[f"{sample.name}: markdown"] = partial(check_markdown, sample)
            checks[f"{sample.name}: html"] = partial(check_page, sample, browser, pages)
        right = sum(passes(name, check) for name, check in checks.items())
    print(f"{right} of {len(checks)} right")
    return int(right < len(checks))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception:  # noqa: BLE001 (the status must tell a broken lab from a wrong answer)
        traceback.print_exc()
        sys.exit(2)
