//! When to start the units that systemd has given up on.

use std::time::Duration;

use super::backoff::pause;

#[derive(Default)]
pub(crate) struct Revival {
    /// When the first unit was found dead, and when the next try is due.
    trouble: Option<(Duration, Duration)>,
    were_dead: bool,
    tries: u32,
}

impl Revival {
    /// Whether to start them now. It takes two looks in a row, since the journal may tell of a stop a moment late.
    pub(crate) fn is_due(&mut self, now: Duration, are_dead: bool, luck: f64) -> bool {
        let were_dead = std::mem::replace(&mut self.were_dead, are_dead);
        if !are_dead {
            return false;
        }
        let (since, due) = self.trouble.get_or_insert((now, now));
        let is_due = were_dead && now >= *due;
        if is_due {
            *due = now + pause(now.saturating_sub(*since), luck);
            (self.were_dead, self.tries) = (false, self.tries + 1);
        }
        is_due
    }

    pub(crate) fn tries(&self) -> u32 {
        self.tries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tries(seconds: u64, are_dead: impl Fn(u64) -> bool) -> Vec<u64> {
        let mut revival = Revival::default();
        (0..seconds).filter(|&now| revival.is_due(Duration::from_secs(now), are_dead(now), 0.0)).collect()
    }

    #[test]
    fn tries_come_quickly_at_first_and_then_seldom() {
        let tries = tries(900, |now| now >= 10);
        assert_eq!(tries[..4], [11, 13, 15, 17]);
        assert!(matches!(tries[..], [.., before, last] if last - before == 30));
        assert!(tries.len() < 50, "{tries:?}");
    }

    #[test]
    fn a_unit_that_is_dead_for_one_look_is_left_alone() {
        assert_eq!(tries(60, |now| now % 5 == 0), [0_u64; 0]);
    }
}
