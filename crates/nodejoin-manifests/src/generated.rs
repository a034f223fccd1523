//! The user data that a tool makes of its own bootstrap and the user's texts, with the line that each line comes from.

use nodejoin_core::Cause;
use nodejoin_core::symbolic::UNKNOWN;
use nodejoin_host::{Bootstrap, Context, Family, judge_user_data};
use nodejoin_infra::image::Image;
use nodejoin_infra::model::{Flaw, Part, Place};
use nodejoin_yaml::Node;

use crate::template::{has_placeholder, is_placeholder_setting};
use crate::{Input, with_holes};

pub(crate) const SCRIPT: &str = "Content-Type: text/x-shellscript\n\n";
pub(crate) const NODE_CONFIG: &str = "Content-Type: application/node.eks.aws\n\n";
const BOUNDARY: &str = "generated-by-the-tool";

pub(crate) struct Generated<'i> {
    input: &'i Input,
    text: String,
    /// For each line that is the user's, the text that has it and its number there.
    sources: Vec<Option<(&'i Node, u64)>>,
    is_mime: bool,
    /// Whether the tool compresses it, so that its size as text settles nothing.
    pub(crate) is_gzipped: bool,
}

impl<'i> Generated<'i> {
    /// The user's text and nothing else.
    pub(crate) fn verbatim(input: &'i Input, text: &'i Node) -> Self {
        let mut generated = Self { input, text: String::new(), sources: Vec::new(), is_mime: false, is_gzipped: false };
        generated.add_users(text);
        generated
    }

    /// A MIME document with no parts yet.
    pub(crate) fn mime(input: &'i Input) -> Self {
        let mut generated = Self { input, text: String::new(), sources: Vec::new(), is_mime: true, is_gzipped: false };
        generated.add_own(&format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary={BOUNDARY}\n\n"));
        generated
    }

    /// Adds a part: what the tool puts at its `start`, and then the user's `text`.
    pub(crate) fn part(&mut self, start: &str, text: &'i Node) {
        self.add_own(&format!("--{BOUNDARY}\n{start}"));
        self.add_users(text);
    }

    /// Adds the tool's own bootstrap for a Linux `family`, which has all that the cluster can tell it.
    pub(crate) fn bootstrap(&mut self, family: Family) {
        let part = if family == Family::Al2023 {
            let cluster =
                ["name", "apiServerEndpoint", "certificateAuthority", "cidr"].map(|key| format!("{key}: {UNKNOWN}"));
            let cluster = cluster.join(", ");
            format!(
                "{NODE_CONFIG}apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {{cluster: {{{cluster}}}}}"
            )
        } else {
            let settings = format!("--apiserver-endpoint {UNKNOWN} --b64-cluster-ca {UNKNOWN}");
            format!("{SCRIPT}#!/bin/bash\n/etc/eks/bootstrap.sh {UNKNOWN} {settings}")
        };
        self.add_own(&format!("--{BOUNDARY}\n{part}"));
    }

    /// Adds what is wrong with it to `part`, at the user's line or else at `setting`.
    pub(crate) fn judge(mut self, context: &Context<'_>, setting: &Place, part: &mut Part) -> Bootstrap {
        if self.is_mime {
            self.add_own(&format!("--{BOUNDARY}--"));
        }
        let judgement = judge_user_data(self.text.as_bytes(), context);
        for mut problem in judgement.problems {
            let line = problem.line.unwrap_or_default();
            let source = (1..).zip(&self.sources).find(|(number, _)| *number == line).and_then(|(_, source)| *source);
            let place = source.map_or_else(|| setting.clone(), |(text, line)| self.input.place_within(text, line));
            problem.fix = problem.fix.replace(&format!("line {line} of the user data"), "this line");
            // Only the limit on its size has no line.
            problem.is_blocker &=
                !(self.is_gzipped && problem.line.is_none() && problem.cause == Cause::UserDataUnreadable);
            report(Flaw::of(problem, place), part);
        }
        let doubt = |why: &String| format!("whether {} bootstraps its nodes: {why}", part.name);
        let doubts: Vec<_> = judgement.unknowns.iter().map(doubt).collect();
        part.doubts.extend(doubts);
        judgement.bootstrap
    }

    fn add_own(&mut self, text: &str) {
        text.lines().for_each(|line| self.add_line(line, None));
    }

    /// A setting's `${VARIABLE}` is filled in before the file is applied. A script's may be the script's own.
    fn add_users(&mut self, text: &'i Node) {
        for (number, line) in (1..).zip(text.text().unwrap_or_default().lines()) {
            let line = if is_placeholder_setting(line.trim()) { &with_holes(line) } else { line };
            self.add_line(line, Some((text, number)));
        }
    }

    fn add_line(&mut self, line: &str, source: Option<(&'i Node, u64)>) {
        self.text.extend([line, "\n"]);
        self.sources.push(source);
    }
}

/// Adds a flaw of user data to `part`: as a doubt, if its line has yet to be filled in.
pub(crate) fn report(flaw: Flaw, part: &mut Part) {
    if has_placeholder(&flaw.place.text) {
        part.doubts.push(format!("{}: whether, once its placeholders are filled in, {}", part.name, flaw.message));
    } else {
        part.flaws.push(flaw);
    }
}

/// The facts of a bootstrap that a tool writes alone.
pub(crate) fn plain_bootstrap(family: Family) -> Bootstrap {
    Bootstrap { family: Some(family), ..Bootstrap::default() }
}

/// The flaw of `image`, if it cannot read what `tool` writes for `family`. Both tools call that setting `amiFamily`.
pub(crate) fn misfit(tool: &str, family: Family, image: &Image, setting: Place) -> Option<Flaw> {
    let has_bootstrap_sh = |family| matches!(family, Family::Al2 | Family::Ubuntu);
    let actual =
        image.family.filter(|&actual| actual != family && !(has_bootstrap_sh(actual) && has_bootstrap_sh(family)))?;
    let message = format!("{tool} writes user data for {family}, but the image {} is {actual}", image.name);
    let fix = format!("Choose an image of {family}, or set amiFamily to the family of this one.");
    Some(Flaw::blocker(Cause::WrongBootstrap, setting, message, fix))
}

/// Whether Go's YAML library would decode `text` as an object.
pub(crate) fn is_mapping(text: &str) -> bool {
    nodejoin_yaml::parse(text)
        .is_ok_and(|documents| documents.first().is_some_and(|root| root.entries().next().is_some()))
}

/// A scalar, with holes for its variables.
pub(crate) fn value(node: &Node) -> Option<String> {
    node.text().map(with_holes)
}

/// The same for each item of a list.
pub(crate) fn values(node: &Node) -> Vec<String> {
    node.items().iter().filter_map(value).collect()
}
