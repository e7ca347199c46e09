//! Imports the centre line of a cave survey into a box that fits it. East is x, up is y and north is -z.

mod graph;
#[cfg(test)]
mod playable_tests;
mod prefix;
mod sizes;
mod survex;
#[cfg(test)]
mod tests;

use graph::SurveyGraph;
use survex::SurvexData;

use super::{
    conversion::{add_entrance, create_fitted_plan},
    layout_graph::{LayoutGraph, LayoutPoint},
};
use crate::{
    Error, Recipe, Result,
    plan::{
        model::Plan,
        network::ChamberSite,
        types::{MAX_PASSAGE_LENGTH, SurveyBox},
    },
    recipe::{InputFiles, Pins},
};

/// The maximum size of a survey file. It allows over a million splays.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The minimum distance between two chambers, relative to the sum of their radii.
const MIN_CHAMBER_SEPARATION: f32 = 2.0;

/// The maximum number of parts that are suggested, and that are laid out to find them.
const MAX_SUGGESTIONS: usize = 6;
const MAX_TRIED_PARTS: usize = 40;
/// Layout time is proportional to length. After an unusable part longer than this, in metres, the next to be tried is
/// shorter by this factor.
const MAX_RETRIED_LENGTH: f32 = 5000.0;
const RETRY_LENGTH_FACTOR: f32 = 0.8;

pub(in crate::plan) fn import_survey(recipe: &Recipe, files: &InputFiles) -> Result<Plan> {
    if recipe.pins != Pins::default() {
        return Err(Error::Pin("`pins` cannot be used with a `survey`, which gives the whole layout".into()));
    }
    let survey =
        read_survey(recipe, files).map_err(|error| files.locate_error("survey", &recipe.survey, error))?;
    prefix::select_part(&survey, &recipe.survey_prefix)
        .and_then(|survey| convert_survey(recipe, &survey))
        .map_err(|error| error.in_file(&recipe.survey))
}

/// A clause for an error message, with the longest parts of the recipe's survey whose plans `is_usable` accepts.
pub(crate) fn suggest_survey_prefixes(
    recipe: &Recipe,
    files: &InputFiles,
    is_usable: impl Fn(&Plan) -> bool,
) -> String {
    let Ok(survey) = read_survey(recipe, files) else {
        return "Survex's `cavern` can make a smaller file from one part of the survey".into();
    };
    let current_prefix = survey.normalise_name(&recipe.survey_prefix);
    let mut usable_parts: Vec<prefix::SurveyPart> = Vec::new();
    let mut tried_count = 0;
    let mut max_length = MAX_PASSAGE_LENGTH;
    for (name, length) in prefix::list_parts(&survey) {
        if tried_count == MAX_TRIED_PARTS || usable_parts.len() == MAX_SUGGESTIONS {
            break;
        }
        if length > max_length
            || name == current_prefix
            || !prefix::has_prefix(&name, &current_prefix)
            || usable_parts.iter().any(|(outer, _)| prefix::has_prefix(&name, outer))
        {
            continue;
        }
        tried_count += 1;
        let plan = prefix::select_part(&survey, &name).and_then(|part| convert_survey(recipe, &part));
        if plan.is_ok_and(|plan| is_usable(&plan)) {
            usable_parts.push((name, length));
        } else if length > MAX_RETRIED_LENGTH {
            max_length = RETRY_LENGTH_FACTOR * length;
        }
    }
    if usable_parts.is_empty() {
        return "`survey_prefix` takes one named part of a survey, but none was found that can be used"
            .into();
    }
    format!("or take one part with `survey_prefix`, such as {}", prefix::format_parts(&usable_parts))
}

fn read_survey(recipe: &Recipe, files: &InputFiles) -> Result<SurvexData> {
    let bytes = files.read(&recipe.survey, MAX_FILE_BYTES)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::TooLarge(format!("a `survey` has at most {MAX_FILE_BYTES} bytes")));
    }
    survex::parse_file(&bytes)
}

fn convert_survey(recipe: &Recipe, survey: &SurvexData) -> Result<Plan> {
    let graph = SurveyGraph::new(survey)?;
    let (points, chamber_candidates) = sizes::compute_layout_points(survey, &graph);
    let entrances = graph.find_entrances(survey);
    let layout = LayoutGraph {
        chambers: select_chambers(chamber_candidates, &points),
        entrance: entrances[0],
        meander: recipe.layout.meander,
        portals: Vec::new(),
        links: graph.links,
        points,
    };
    let mut plan = create_fitted_plan(recipe, &layout, true)?;
    for &entrance in &entrances[1..] {
        let distance =
            |station: usize| plan.stations[station].position.distance(layout.points[entrance].position);
        let nearest =
            (0..plan.stations.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or_default();
        add_entrance(&mut plan, recipe, nearest, true);
    }
    plan.survey = Some(SurveyBox {
        size: plan.size(recipe),
        origin: graph.origin / 100.0,
        pieces: graph.component_count,
    });
    Ok(plan)
}

/// Greedily keeps the widest `candidates` that are well separated.
fn select_chambers(mut candidates: Vec<ChamberSite>, points: &[LayoutPoint]) -> Vec<ChamberSite> {
    candidates.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    let mut chambers: Vec<ChamberSite> = Vec::new();
    for site in candidates {
        if chambers.iter().all(|other| {
            points[other.centre].position.distance(points[site.centre].position)
                > MIN_CHAMBER_SEPARATION * (other.radius + site.radius)
        }) {
            chambers.push(site);
        }
    }
    chambers
}
