//! What happens without the roll: boots, spot losses, flapping nodes, Auto Scaling's own work, and other people's.

use std::time::Duration;

use nodejoin_roll::{Life, PodState};

use crate::cloud::Cloud;
use crate::scenario::{OLD, Target};

impl Cloud {
    pub(crate) fn pass(&mut self, time: Duration) {
        self.now += time;
        for index in 0..self.hosts.len() {
            self.age(index, time);
        }
        let now = self.now;
        self.hosts.retain(|host| host.is_live() || host.moves_at > now);
        let weather = self.scenario.weather;
        if self.happens(weather.spot_loss, time)
            && let Some(index) = self.any_live()
        {
            self.lose(index);
        }
        if self.happens(weather.flap, time)
            && let Some(index) = self.any_live().filter(|&index| self.hosts[index].is_ready())
        {
            self.turn(index);
        }
        if self.happens(weather.outside_change, time) {
            self.change_from_outside();
        }
        // Auto Scaling takes a few seconds to notice that it has work.
        if self.happens(0.25, time) {
            self.scale();
        }
    }

    fn happens(&mut self, each_second: f64, time: Duration) -> bool {
        self.rng.f64() < each_second * time.as_secs_f64()
    }

    fn any_live(&mut self) -> Option<usize> {
        self.rng.choice(0..self.hosts.len()).filter(|&index| self.hosts[index].is_live())
    }

    fn age(&mut self, index: usize, time: Duration) {
        let pods_stop = self.happens(0.1, time);
        let host = &mut self.hosts[index];
        if pods_stop && host.is_ready() {
            host.pods.retain(|pod| pod.state == PodState::Staying);
        }
        if host.instance.life == Life::Pending && host.moves_at <= self.now {
            if host.fate == Target::EndsAtOnce {
                return self.end(index);
            }
            host.instance.life = Life::InService;
            host.instance.protected = self.scenario.protects_new;
        }
        if host.is_live() && host.turns_at.is_some_and(|at| at <= self.now) {
            self.turn(index);
        }
    }

    fn lose(&mut self, index: usize) {
        if self.hosts[index].serves() {
            self.referee.losses.push(self.now);
        }
        self.referee.upset = Some(self.now);
        self.end(index);
    }

    fn change_from_outside(&mut self) {
        self.referee.meddled = true;
        self.referee.upset = Some(self.now);
        match self.rng.u8(..10) {
            0 => self.latest += 1,
            1 => self.shape.pointer.version = OLD.to_string(),
            2 => self.shape.max += 2,
            _ => {
                self.shape.desired = self.rng.usize(1..=self.scenario.size + 4);
                self.shape.max = self.shape.max.max(self.shape.desired);
                self.referee.lowered_by_us = None;
            }
        }
    }

    /// The default termination policy ends instances of the oldest template first, whether or not they work.
    fn scale(&mut self) {
        let live = self.live().count();
        for _ in live..self.shape.desired {
            self.launch();
        }
        for _ in self.shape.desired..live {
            let exposed = self.hosts.iter().enumerate().filter(|(_, host)| host.is_live() && !host.instance.protected);
            let Some((index, _)) = exposed.min_by_key(|(_, host)| host.version()) else { return };
            match self.referee.lowered_by_us {
                Some(basis) => {
                    self.judge_removal(index, basis, "a size that we set ended");
                    self.referee.upset = Some(self.now);
                    self.end(index);
                }
                None => self.lose(index),
            }
        }
        self.referee.lowered_by_us = None;
    }
}
