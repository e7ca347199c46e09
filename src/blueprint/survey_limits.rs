//! Adds the remedy to the error of a survey that is too large or in separate pieces: the parts that can be used.

use super::{create_grid, inputs::get_brick_limit, selection::estimate_brick_count};
use crate::{
    Error, Plan, Recipe, corridor::check_plan_connectivity, plan::suggest_survey_prefixes, recipe::InputFiles,
};

/// An upper bound on the ratio of a survey's brick count to its estimate.
const MAX_BRICKS_PER_ESTIMATE: f32 = 5.5;

/// `error`, with the values of `survey_prefix` that avoid it, if a smaller part of the recipe's survey can.
pub(super) fn add_prefix_suggestions(recipe: &Recipe, files: &InputFiles, error: Error) -> Error {
    if recipe.survey.as_os_str().is_empty() {
        return error;
    }
    let extend_message = |message: String| {
        format!(
            "{message}; {}",
            suggest_survey_prefixes(recipe, files, |plan| is_within_limits(recipe, plan))
        )
    };
    match error {
        Error::File { path, cause } => add_prefix_suggestions(recipe, files, *cause).in_file(path),
        Error::TooLarge(message) => Error::TooLarge(extend_message(message)),
        Error::Disconnected(message) => Error::Disconnected(extend_message(message)),
        Error::InvalidValue { key, value, allowed } if key == "voxel_size" => {
            Error::InvalidValue { key, value, allowed: extend_message(allowed) }
        }
        error => error,
    }
}

fn is_within_limits(recipe: &Recipe, plan: &Plan) -> bool {
    let estimate = estimate_brick_count(plan, &create_grid(recipe, plan));
    plan.validate_voxel_size(recipe).is_ok()
        && MAX_BRICKS_PER_ESTIMATE * estimate as f32 <= get_brick_limit(recipe) as f32
        && check_plan_connectivity(recipe, plan).is_ok()
}
