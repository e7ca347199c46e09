//! Named parts of a survey. A prefix selects the survey with that name and all surveys nested in it.

use std::collections::BTreeMap;

use super::survex::{LegKind, SEPARATOR, SurvexData};
use crate::{Error, Result};

/// The maximum number of prefixes in an error message.
const MAX_LISTED_PREFIXES: usize = 20;
/// Surveys that are nested deeper than this are not listed. They can still be selected.
const MAX_LISTED_DEPTH: usize = 16;

/// A prefix, and the length of the passage legs that it selects in metres.
pub(super) type SurveyPart = (String, f32);

/// Whether `name` is `prefix` or is nested in it. The empty prefix contains every name.
pub(super) fn has_prefix(name: &str, prefix: &str) -> bool {
    prefix.is_empty()
        || name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATOR))
}

/// The part of `survey` that the recipe's `prefix` names.
pub(super) fn select_part(survey: &SurvexData, prefix: &str) -> Result<SurvexData> {
    let name = survey.normalise_name(prefix);
    // Splays, surface legs, entrances and sizes take effect only at the stations of the legs that remain.
    let legs = survey.legs.iter().filter(|leg| !leg.kind.is_centre_line() || has_prefix(&leg.survey, &name));
    let legs: Vec<_> = legs.cloned().collect();
    if !name.is_empty() && legs.iter().all(|leg| leg.kind != LegKind::Passage) {
        return Err(Error::invalid_value(
            "survey_prefix",
            format!("{prefix:?}"),
            describe_choices(survey, &name),
        ));
    }
    Ok(SurvexData {
        legs,
        entrances: survey.entrances.clone(),
        tubes: survey.tubes.clone(),
        separator: survey.separator,
    })
}

/// Every prefix that selects a passage leg, longest first. A survey precedes those nested in it.
pub(super) fn list_parts(survey: &SurvexData) -> Vec<SurveyPart> {
    let mut lengths = BTreeMap::<&str, f64>::new();
    let passage_legs =
        survey.legs.iter().filter(|leg| leg.kind == LegKind::Passage && !leg.survey.is_empty());
    for leg in passage_legs {
        let length = leg.ends[0].as_dvec3().distance(leg.ends[1].as_dvec3()) / 100.0;
        let ends = leg.survey.match_indices(SEPARATOR).map(|(end, _)| end).chain([leg.survey.len()]);
        for end in ends.take(MAX_LISTED_DEPTH) {
            *lengths.entry(&leg.survey[..end]).or_default() += length;
        }
    }
    let mut parts: Vec<SurveyPart> =
        lengths.into_iter().map(|(name, length)| (name.to_owned(), length as f32)).collect();
    parts.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    parts
}

pub(super) fn format_parts(parts: &[SurveyPart]) -> String {
    let names: Vec<String> = parts
        .iter()
        .take(MAX_LISTED_PREFIXES)
        .map(|(name, length)| format!("{name:?} ({length:.0} m)"))
        .collect();
    match parts.len().saturating_sub(MAX_LISTED_PREFIXES) {
        0 => names.join(", "),
        omitted_count => format!("{}, and {omitted_count} more", names.join(", ")),
    }
}

/// The allowed values of `survey_prefix`, for a user who gave `unknown_name`.
fn describe_choices(survey: &SurvexData, unknown_name: &str) -> String {
    let mut parts = list_parts(survey);
    if parts.is_empty() {
        return "\"\", since this file has no named surveys".into();
    }
    // First the names that lack only their outer surveys, then those that share the most leading components.
    let suffix = format!("{SEPARATOR}{unknown_name}");
    parts.sort_by_cached_key(|(name, _)| {
        let components = name.split(SEPARATOR);
        let shared_count =
            components.clone().zip(unknown_name.split(SEPARATOR)).take_while(|(a, b)| a == b).count();
        (!name.ends_with(&suffix), std::cmp::Reverse(shared_count), components.count())
    });
    format!("a survey in this file: {}", format_parts(&parts))
}
