//! Units as files of their own, or as `systemctl cat` prints them.

use std::collections::{BTreeMap, BTreeSet};

use super::template::with_holes;
use super::user_data;
use crate::judgement::quote;
use crate::units::command::Command;
use crate::units::rules::Judge;
use crate::units::syntax::UnitFile;
use crate::units::system::{self, Slot, System, is_unit_name};
use crate::units::unit::{KUBELET, runs_kubelet};
use crate::{Files, Place, Problem};

const SECTIONS: [&str; 7] = ["[Unit]", "[Service]", "[Install]", "[Mount]", "[Socket]", "[Timer]", "[Slice]"];

/// What is wrong with some units.
#[derive(Debug, Default)]
pub struct UnitsJudgement {
    /// The units of the input that the node needs; or all, if it needs none of them.
    pub units: BTreeSet<String>,
    /// The files that list units of their own, for Ignition, Butane or CoreOS.
    pub documents: Vec<String>,
    /// One for each mistake. Each has its file.
    pub problems: Vec<Problem>,
    /// What was taken to be fine.
    pub assumptions: Vec<String>,
}

/// Whether [`judge_units`] takes a file for more than a script.
pub fn is_unit_input(name: &str, text: &str) -> bool {
    is_unit_file(name, text) || user_data::lists_units(text)
}

/// Whether a file is a unit, a drop-in, a mask or the output of `systemctl cat`.
fn is_unit_file(name: &str, text: &str) -> bool {
    let text = with_holes(text.get(..text.floor_char_boundary(1 << 16)).unwrap_or(text));
    let is_preamble = |line: &str| {
        let is_prompt = line.contains("systemctl cat ") || (line.contains("cat ") && line.contains(".service"));
        line.is_empty()
            || (line.starts_with(['#', ';']) && !line.starts_with("#!"))
            || crate::read::is_gap(line)
            || is_prompt
    };
    let first = text.lines().map(str::trim).find(|line| !is_preamble(line));
    let has_slot = Slot::of(name).is_some();
    match first {
        Some(line) if SECTIONS.iter().any(|section| line.starts_with(section)) => true,
        Some(line) => has_slot && !line.starts_with("#!") && text.contains("ExecStart="),
        None => has_slot && text.is_empty(),
    }
}

/// One unit file or drop-in, and the path that it has or will have on the machine.
struct Piece {
    path: String,
    file: UnitFile,
    is_mask: bool,
}

/// Judges those of `files` that are units. The others may be scripts that the units run.
pub fn judge_units(files: &Files) -> UnitsJudgement {
    let (units, others): (Vec<_>, Vec<_>) = files.iter().partition(|(name, text)| is_unit_file(name, text));
    let (documents, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|(_, text)| user_data::lists_units(text));
    let pieces: Vec<_> = units.into_iter().flat_map(|(name, text)| pieces(name, text)).collect();
    let scripts = others.into_iter().map(|(name, text)| (base_name(name).to_owned(), text.clone()));
    let scripts: BTreeMap<_, _> = scripts.collect();
    let mut judgement = UnitsJudgement::default();
    for mut system in systems(&pieces) {
        system.scripts.clone_from(&scripts);
        judgement.add(&system, files);
    }
    for (name, text) in documents {
        judgement.documents.push(name.clone());
        judgement.problems.extend(user_data::judge_alone(name, text));
    }
    judgement
}

impl UnitsJudgement {
    fn add(&mut self, system: &System, files: &Files) {
        let judge = Judge::new(system, files);
        self.problems.extend(judge.problems(None));
        let (seen, unseen): (Vec<&str>, Vec<&str>) =
            judge.needed.iter().partition(|name| !system.unit(name).files.is_empty());
        let units = if seen.is_empty() { system.names().into_iter().collect() } else { seen.clone() };
        self.units.extend(units.into_iter().map(quote));
        let partial = seen.into_iter().filter(|name| system.unit(name).file.is_none());
        let missing = unseen.into_iter().chain(partial).filter(|name| system.unit(name).kind() == "service");
        self.assumptions
            .extend(missing.map(|name| format!("the unit file of {}, which is not in the input", quote(name))));
    }
}

/// Files belong to one machine, unless two folders each have their own version of a unit.
fn systems(pieces: &[Piece]) -> Vec<System> {
    let locate = |path| {
        let (slot, folder) = Slot::of(path)?;
        let (rank, root) = system::rank(folder).unwrap_or((0, folder));
        Some((slot, rank, root))
    };
    let mut roots = BTreeMap::new();
    let are_versions = pieces.iter().filter_map(|piece| locate(&piece.path)).any(|(slot, _, root)| match slot {
        Slot::Unit(name) => *roots.entry(name).or_insert(root) != root,
        _ => false,
    });
    let mut systems: BTreeMap<&str, System> = BTreeMap::new();
    for piece in pieces {
        let Some((slot, rank, root)) = locate(&piece.path) else { continue };
        let system = systems.entry(if are_versions { root } else { "" }).or_default();
        match slot {
            Slot::Unit(name) if piece.is_mask => drop(system.masks.insert(name.to_owned(), piece.file.start.clone())),
            _ => system.add(slot, rank, piece.file.clone()),
        }
    }
    systems.into_values().collect()
}

fn pieces(name: &str, text: &str) -> Vec<Piece> {
    let text = with_holes(text);
    let lines: Vec<_> = text.lines().collect();
    let piece = |path: Option<&str>, start: usize, end: usize| {
        let place_of = |line| Place { file: name.to_owned(), line: start as u64 + line + 1 };
        let file = UnitFile::parse(&lines[start..end].join("\n"), place_of);
        Piece { path: path.map_or_else(|| path_of(name, &file), str::to_owned), file, is_mask: lines.is_empty() }
    };
    // `systemctl cat` puts each file's path in a comment above it. So do people, in a file that has its own name.
    let heads: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, printed_path(line)?))).collect();
    let has_slot = Slot::of(name).is_some();
    if heads.len() <= usize::from(has_slot) || lines[..heads[0].0].iter().any(|line| line.starts_with('[')) {
        return is_read(name).then(|| piece(None, 0, lines.len())).into_iter().collect();
    }
    let ends = heads.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    heads.iter().zip(ends).map(|(&(start, path), end)| piece(Some(path), start, end)).collect()
}

fn printed_path(line: &str) -> Option<&str> {
    let path = line.trim().strip_prefix("# ").filter(|path| path.starts_with('/') && !path.contains(' '))?;
    Slot::of(path).and(Some(path))
}

/// systemd reads only `.conf` files as drop-ins, and copies that an editor or a package left are no units.
fn is_read(name: &str) -> bool {
    let is_copy = ["~", ".bak", ".orig", ".old", ".rpmsave", ".rpmnew", ".dpkg-old", ".dpkg-dist", ".disabled"];
    let is_drop_in = matches!(Slot::of(name), Some((Slot::DropIn { .. }, _)));
    !is_copy.iter().any(|end| name.ends_with(end)) && (!is_drop_in || name.contains(".conf"))
}

/// The path that a file stands for, if its own is that of a template, a paste or standard input.
fn path_of(name: &str, file: &UnitFile) -> String {
    if Slot::of(name).is_some() {
        return name.to_owned();
    }
    if let Some((path, _)) = name.rsplit_once('.').filter(|(path, _)| is_unit_name(base_name(path))) {
        return path.to_owned();
    }
    let (base, folder) = (base_name(name), &name[..name.len() - base_name(name).len()]);
    let starts = || file.directives.iter().filter(|directive| directive.key == "ExecStart");
    let is_kubelet = starts().flat_map(|start| Command::all(&start.value)).any(|command| runs_kubelet(&command))
        || file.directives.iter().any(|directive| directive.value.contains("KUBELET_"));
    let unit =
        if is_kubelet { KUBELET.to_owned() } else { format!("{}.service", base.split('.').next().unwrap_or(base)) };
    let is_drop_in = base.contains(".conf") || starts().next().is_none_or(|start| start.value.is_empty());
    if is_drop_in { format!("{folder}{unit}.d/{base}") } else { format!("{folder}{unit}") }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
