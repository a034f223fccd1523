//! Each way from a subnet to a service, as a row of hops.

use std::cmp::Reverse;

use nodejoin_core::{Passage, Text, Verdict};

use super::markup::{Html, html};
use super::{class, section};

pub(super) fn all(passages: &[Passage]) -> Html {
    let pool = |passages: &[Passage]| {
        let same_need =
            |one: &Passage, other: &Passage| (&one.destination, &one.purpose) == (&other.destination, &other.purpose);
        let mut needs: Vec<_> = passages.chunk_by(same_need).collect();
        needs.sort_by_key(|need| Reverse(worst(need)));
        section(&format!("What {} must reach", passages[0].pool), needs.into_iter().map(need))
    };
    let mut pools: Vec<_> = passages.chunk_by(|one, other| one.pool == other.pool).collect();
    pools.sort_by_key(|passages| Reverse(worst(passages)));
    pools.into_iter().map(pool).collect()
}

fn worst(passages: &[Passage]) -> Verdict {
    passages.iter().map(|passage| passage.verdict).fold(Verdict::Pass, Verdict::max)
}

fn need(passages: &[Passage]) -> Html {
    let verdict = worst(passages);
    let state = match verdict {
        Verdict::Pass => "open",
        Verdict::Undetermined => "unknown",
        Verdict::Fail => "blocked",
    };
    html!(
        r#"<details class="need {}" open><summary><b>{}</b> {} <small>to {}</small></summary>{}</details>
"#,
        class(verdict),
        state,
        passages[0].destination,
        passages[0].purpose,
        passages.iter().map(|way| hops(&way.hops, way.verdict, Some(&way.destination))).collect::<Html>(),
    )
}

/// Blocked traffic stops at the last of its `hops`.
pub(super) fn hops(hops: &[Text], verdict: Verdict, destination: Option<&Text>) -> Html {
    let hop = |(index, hop): (usize, &Text)| match verdict {
        Verdict::Fail if index + 1 == hops.len() => {
            html!(r#"<li class="stop bad"><span><b>✗ blocked</b> {}</span></li>"#, hop)
        }
        _ => html!("<li><span>{}</span></li>", hop),
    };
    let goal = destination.map(|name| match verdict {
        Verdict::Pass => html!(r#"<li class="goal good"><span><b>✓</b> {}</span></li>"#, name),
        Verdict::Undetermined => html!(r#"<li class="goal unsure"><span><b>?</b> {}</span></li>"#, name),
        Verdict::Fail => html!(r#"<li class="goal unknown"><span>{}</span></li>"#, name),
    });
    html!("<ol class=\"hops\">{}{}</ol>\n", hops.iter().enumerate().map(hop).collect::<Html>(), goal)
}
