//! Which instances may be on their way out. The invariant is kept here.
//!
//! The choice is made anew at each look, and counts the nodes that we cordoned as working. So if a successor fails
//! during a drain, its victim is no longer chosen, and gets uncordoned.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::fleet::{Fleet, Member, count};
use crate::{Life, Mark, Record};

/// The old instances whose successors are proven, and those that never joined.
pub(super) fn replaced<'a>(fleet: &'a Fleet<'a>, record: &Record, surge: usize) -> Vec<&'a Member<'a>> {
    // Nodes that are not Ready take their turn too: all of them may only have lost sight of the API server.
    let is_old_node = |member: &Member| !member.new && member.node.is_some();
    let spare = count(fleet, |member| member.proven || is_old_node(member)).saturating_sub(record.original.desired);
    let rank = |member: &Member| (member.cordon() != Mark::Ours, member.works());
    let mut victims = choose(fleet, record, spare.min(surge), is_old_node, rank);
    victims.extend(fleet.iter().filter(|member| !member.new && member.node.is_none()));
    victims
}

/// The instances beyond the group's original size. A restore takes those that came with the roll.
pub(super) fn surplus<'a>(fleet: &'a Fleet<'a>, record: &Record) -> Vec<&'a Member<'a>> {
    let is_newcomer = |member: &Member| member.node.is_none_or(|node| Some(node.created) > record.newest_node);
    let only_newcomers = record.is_restoring() && fleet.iter().any(is_newcomer);
    let rank = |member: &Member| (!member.new, member.works(), member.cordon() != Mark::Ours);
    let wanted = fleet.len().saturating_sub(record.original.desired);
    choose(fleet, record, wanted, |member| !only_newcomers || is_newcomer(member), rank)
}

/// Up to `wanted` of those that can be spared: the lowest in `rank`, and then from the fullest zone.
fn choose<'a, K: Ord>(
    fleet: &'a Fleet<'a>,
    record: &Record,
    wanted: usize,
    eligible: impl Fn(&Member) -> bool,
    rank: impl Fn(&Member) -> K,
) -> Vec<&'a Member<'a>> {
    // A restore does not wait for the nodes that stay to prove themselves.
    let is_trusted = |member: &Member| member.proven || !member.new || record.is_restoring();
    let weight = |m: &Member| usize::from(m.works() && m.instance.life == Life::InService && is_trusted(m));
    let mut reliable: usize = fleet.iter().map(weight).sum();
    let mut zones = zone_sizes(fleet);
    let mut candidates: Vec<_> = fleet.iter().filter(|member| eligible(member)).collect();
    let mut victims = Vec::new();
    while victims.len() < wanted {
        let can_go = |member: &Member| !member.works() || reliable >= record.floor + weight(member);
        let order = |member: &'a Member| (rank(member), Reverse(zones[&*member.instance.zone]), &member.instance.id);
        let best = candidates.iter().enumerate().filter(|(_, member)| can_go(member)).min_by_key(|(_, m)| order(m));
        let Some((index, _)) = best else { break };
        let victim = candidates.swap_remove(index);
        reliable -= weight(victim);
        zones.entry(&victim.instance.zone).and_modify(|size| *size -= 1);
        victims.push(victim);
    }
    victims
}

pub(super) fn zone_sizes<'a>(fleet: &Fleet<'a>) -> BTreeMap<&'a str, usize> {
    let mut sizes = BTreeMap::new();
    for member in fleet {
        *sizes.entry(member.instance.zone.as_str()).or_default() += 1;
    }
    sizes
}
