//! Whether the node is Ready. A stack or a hook acts on the answer, so a doubt is never taken for either.

use nodejoin_cloud::own::Standing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Readiness {
    Ready,
    NotReady,
    Unknown,
}

/// How far the kubelet's log shows the node to have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logged {
    Unregistered,
    Registered,
    Ready,
}

/// The API server decides. The log stands in only if that gives no answer.
pub(crate) fn judge(answer: Option<Standing>, logged: Logged, is_name_certain: bool) -> Readiness {
    // A guessed name may be the wrong one.
    match (answer.filter(|answer| *answer != Standing::Absent || is_name_certain), logged) {
        (Some(Standing::Ready), _) | (None, Logged::Ready) => Readiness::Ready,
        // After its first two minutes, a kubelet does not log that it became Ready.
        (None, Logged::Registered) => Readiness::Unknown,
        _ => Readiness::NotReady,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_outweighs_the_log() {
        assert_eq!(judge(Some(Standing::Ready), Logged::Unregistered, false), Readiness::Ready);
        assert_eq!(judge(Some(Standing::NotReady), Logged::Ready, false), Readiness::NotReady);
        assert_eq!(judge(Some(Standing::Absent), Logged::Ready, true), Readiness::NotReady);
    }

    #[test]
    fn without_an_answer_a_registered_node_may_be_ready() {
        for answer in [None, Some(Standing::Absent)] {
            let verdicts = [Logged::Unregistered, Logged::Registered, Logged::Ready].map(|it| judge(answer, it, false));
            assert_eq!(verdicts, [Readiness::NotReady, Readiness::Unknown, Readiness::Ready]);
        }
    }
}
