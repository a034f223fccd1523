use std::convert::Infallible;

use super::*;

/// Each unit is its name, its state and further properties, with `|` between them.
fn given_up<const N: usize>(machine: &[&str], jobs: [(&str, Job); N]) -> Vec<String> {
    let show = |name: &String| {
        let found = machine.iter().find_map(|unit| unit.strip_prefix(&format!("{name}|")));
        let found = found.map(|rest| format!("LoadState=loaded\nActiveState={}", rest.replace('|', "\n")));
        Unit::parse(&format!("Id={name}\n{}", found.unwrap_or_default()))
    };
    let kubelets = ["snap.service".to_owned(), "kubelet.service".to_owned()];
    let Ok(units) = Units::gather(&kubelets, |names| Ok::<_, Infallible>(names.iter().map(show).collect()));
    units.given_up(&jobs.into()).into_iter().map(str::to_owned).collect()
}

const LEFT_DEAD: (&str, Job) = ("kubelet.service", Job::DependencyFailed);

#[test]
fn a_failed_step_and_the_kubelet_that_it_left_dead_are_revived_and_nothing_else() {
    let machine = [
        "kubelet.service|inactive|Requires=step.service sysinit.target containerd.service",
        "step.service|failed|Wants=kubelet.service",
        "containerd.service|active",
        "sysinit.target|active|Wants=modules.service",
        "modules.service|failed",
        "backup.service|failed|Requires=kubelet.service",
    ];
    assert_eq!(given_up(&machine, [LEFT_DEAD]), ["kubelet.service", "step.service"]);
}

#[test]
fn a_kubelet_that_nobody_started_is_the_bootstraps_to_start() {
    assert!(given_up(&["kubelet.service|inactive"], []).is_empty());
}

#[test]
fn no_second_kubelet_is_started_beside_one_that_runs() {
    assert!(given_up(&["snap.service|failed", "kubelet.service|active"], []).is_empty());
}

#[test]
fn what_systemd_is_still_trying_is_left_to_it() {
    for kubelet in ["activating", "deactivating", "inactive|Job=12", "failed|Job=12"] {
        assert!(given_up(&[&format!("kubelet.service|{kubelet}")], [LEFT_DEAD]).is_empty(), "{kubelet}");
    }
    assert_eq!(given_up(&["kubelet.service|failed|Job=0"], []), ["kubelet.service"]);
}

#[test]
fn a_stopped_or_masked_unit_stays_down_even_if_it_failed() {
    assert!(given_up(&["kubelet.service|failed"], [("kubelet.service", Job::Stop)]).is_empty());
    assert!(given_up(&["kubelet.service|failed|LoadState=masked"], []).is_empty());
}

#[test]
fn nothing_is_revived_that_would_pull_a_stopped_unit_up() {
    let machine = [
        "kubelet.service|inactive|Requires=images.service keys.service",
        "images.service|failed|Wants=containerd.service",
        "containerd.service|inactive",
        "keys.service|failed",
    ];
    assert_eq!(given_up(&machine, [LEFT_DEAD, ("containerd.service", Job::Stop)]), ["keys.service"]);
}

#[test]
fn a_unit_is_still_given_up_once_its_failure_is_reset() {
    assert_eq!(given_up(&["kubelet.service|inactive"], [("kubelet.service", Job::Failed)]), ["kubelet.service"]);
}

#[test]
fn failed_user_data_is_not_turned_into_a_success() {
    let machine = ["kubelet.service|inactive|Requires=cloud-final.service", "cloud-final.service|failed"];
    assert!(given_up(&machine, [LEFT_DEAD]).is_empty());
}

#[test]
fn a_finished_one_shot_is_not_run_again_with_each_try_of_another() {
    let revived = |step: &str| {
        let machine = [
            "kubelet.service|inactive|Requires=format.service step.service|Wants=extra.service",
            "format.service|inactive|Result=success|ExecMainExitTimestampMonotonic=12",
            "extra.service|failed",
            &format!("step.service|{step}"),
        ];
        given_up(&machine, [LEFT_DEAD])
    };
    assert_eq!(revived("failed"), ["extra.service", "step.service"]);
    assert_eq!(revived("activating|Job=3"), ["extra.service"]);
    assert_eq!(revived("active"), ["extra.service", "kubelet.service"]);
}

#[test]
fn a_one_shot_has_succeeded_only_once_it_has_run() {
    let has_succeeded = |properties: &str| Unit::parse(&properties.replace(' ', "\n")).has_succeeded;
    assert!(has_succeeded("ActiveState=inactive Result=success ExecMainExitTimestampMonotonic=12"));
    assert!(!has_succeeded("ActiveState=inactive Result=success ExecMainExitTimestampMonotonic=0"));
    assert!(!has_succeeded("ActiveState=failed Result=exit-code ExecMainExitTimestampMonotonic=12"));
}

#[test]
fn escaped_names_are_read_quoted_or_bare() {
    for list in [r#""mnt-a\\x2db.mount" b.service"#, r"mnt-a\x2db.mount b.service"] {
        assert_eq!(Unit::parse(&format!("Requires={list}")).dependencies, [r"mnt-a\x2db.mount", "b.service"]);
    }
}
