//! Selects how the worker handles a command. These functions are pure: they need no device and change no state.

use super::{messages::GenerationRequest, preview::create_preview_recipe};
use crate::{Recipe, formats::Format, recipe::Boundary};

/// What the worker already has for a request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WorkerStatus {
    /// Whether a full-detail generation takes long enough to justify a preview.
    pub is_slow: bool,
    /// Whether there is a stream with the same base geometry.
    pub has_matching_stream: bool,
    /// Whether there is a full-detail scene of the same recipe.
    pub has_cached_scene: bool,
    /// Whether that scene's walkable floor has been computed.
    pub has_cached_walk: bool,
}

/// How to handle a [`GenerationRequest`]. A `preview_recipe` is generated and delivered first.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum GenerationStrategy {
    /// Deliver the cached scene again.
    ReuseScene,
    /// Pass the request to the matching stream.
    UpdateStream,
    /// Create a stream, or give the existing one a new recipe.
    StartStream { preview_recipe: Option<Recipe> },
    /// Defer the full detail until the control is released.
    PreviewOnly { preview_recipe: Recipe },
    /// Generate one region at full detail.
    FullDetail { preview_recipe: Option<Recipe> },
}

/// What an export writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ExportStrategy<View> {
    /// An image of the displayed scene, from this view.
    Screenshot(View),
    /// The recipe alone, with no generation.
    Recipe,
    /// The repaired cave, as the command line writes it.
    Cave,
}

pub(super) fn select_generation_strategy(
    request: &GenerationRequest,
    status: WorkerStatus,
) -> GenerationStrategy {
    if !request.needs_full_field() {
        if status.has_matching_stream {
            return GenerationStrategy::UpdateStream;
        }
        if prefers_stream(request) && !request.is_held {
            return GenerationStrategy::StartStream {
                preview_recipe: select_preview_recipe(request, status),
            };
        }
        if status.has_cached_scene && (status.has_cached_walk || !request.needs_walk) {
            return GenerationStrategy::ReuseScene;
        }
    }
    match select_preview_recipe(request, status) {
        Some(preview_recipe) if request.is_held => GenerationStrategy::PreviewOnly { preview_recipe },
        preview_recipe => GenerationStrategy::FullDetail { preview_recipe },
    }
}

/// Whether an existing stream is worth its memory after `request`.
pub(super) fn should_keep_stream(request: &GenerationRequest, status: WorkerStatus) -> bool {
    status.has_matching_stream || prefers_stream(request)
}

/// `view` is that of the last frame, if one has been rendered.
pub(super) fn select_export_strategy<View>(format: Format, view: Option<View>) -> ExportStrategy<View> {
    match (format, view) {
        (Format::Png, Some(view)) => ExportStrategy::Screenshot(view),
        (Format::Toml, _) => ExportStrategy::Recipe,
        _ => ExportStrategy::Cave,
    }
}

fn prefers_stream(request: &GenerationRequest) -> bool {
    request.is_digging || request.recipe.boundary == Boundary::Endless
}

fn select_preview_recipe(request: &GenerationRequest, status: WorkerStatus) -> Option<Recipe> {
    let is_displayed = status.has_cached_scene || status.has_matching_stream;
    // The effect overlay revises the blueprint, which an endless preview's borrowed plan does not support.
    let is_endless_effect = request.recipe.boundary == Boundary::Endless && request.effect.is_some();
    if status.is_slow && !is_displayed && !is_endless_effect {
        create_preview_recipe(&request.to_region_recipe())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::{GenerationStrategy::*, *};
    use crate::Preset;

    const SLOW: WorkerStatus = WorkerStatus {
        is_slow: true,
        has_matching_stream: false,
        has_cached_scene: false,
        has_cached_walk: false,
    };
    const CACHED: WorkerStatus = WorkerStatus { has_cached_scene: true, ..SLOW };
    const STREAMED: WorkerStatus = WorkerStatus { has_matching_stream: true, ..SLOW };
    const NO_PREVIEW: GenerationStrategy = FullDetail { preview_recipe: None };

    fn create_request(boundary: Boundary) -> GenerationRequest {
        GenerationRequest::new(Recipe { boundary, ..Recipe::preset(Preset::Game) })
    }

    #[test]
    fn only_a_slow_generation_has_a_preview_and_a_held_control_stops_after_it() {
        let mut request = create_request(Boundary::Open);
        let preview_recipe = create_preview_recipe(&request.recipe).unwrap();
        assert_eq!(select_generation_strategy(&request, WorkerStatus::default()), NO_PREVIEW);
        assert_eq!(
            select_generation_strategy(&request, SLOW),
            FullDetail { preview_recipe: Some(preview_recipe.clone()) }
        );
        request.is_held = true;
        assert_eq!(select_generation_strategy(&request, SLOW), PreviewOnly { preview_recipe });
        assert_eq!(select_generation_strategy(&request, WorkerStatus::default()), NO_PREVIEW);
        request.recipe.voxel_size = 1.0;
        assert_eq!(select_generation_strategy(&request, SLOW), NO_PREVIEW);
    }

    #[test]
    fn cached_scene_is_reused_only_if_it_has_the_requested_data() {
        let mut request = create_request(Boundary::Open);
        assert_eq!(select_generation_strategy(&request, CACHED), ReuseScene);
        request.needs_walk = true;
        assert_eq!(select_generation_strategy(&request, CACHED), NO_PREVIEW);
        let status = WorkerStatus { has_cached_walk: true, ..CACHED };
        assert_eq!(select_generation_strategy(&request, status), ReuseScene);
        request.needs_field = true;
        assert_eq!(select_generation_strategy(&request, status), NO_PREVIEW);
    }

    #[test]
    fn digging_or_an_endless_cave_starts_a_stream_once_the_control_is_released() {
        let digging = GenerationRequest { is_digging: true, ..create_request(Boundary::Open) };
        for mut request in [digging, create_request(Boundary::Endless)] {
            assert!(matches!(
                select_generation_strategy(&request, SLOW),
                StartStream { preview_recipe: Some(_) }
            ));
            assert_eq!(select_generation_strategy(&request, CACHED), StartStream { preview_recipe: None });
            request.is_held = true;
            assert!(matches!(select_generation_strategy(&request, SLOW), PreviewOnly { .. }));
            assert!(should_keep_stream(&request, SLOW));
        }
    }

    #[test]
    fn matching_stream_takes_every_request_that_needs_no_field() {
        let mut request = GenerationRequest { is_held: true, ..create_request(Boundary::Open) };
        assert_eq!(select_generation_strategy(&request, STREAMED), UpdateStream);
        request.needs_field = true;
        assert_eq!(select_generation_strategy(&request, STREAMED), NO_PREVIEW);
        assert!(should_keep_stream(&request, STREAMED));
        assert!(!should_keep_stream(&request, SLOW));
    }

    #[test]
    fn effect_overlay_of_an_endless_cave_has_no_preview() {
        let request = GenerationRequest { effect: Some("scallops"), ..create_request(Boundary::Endless) };
        assert_eq!(select_generation_strategy(&request, SLOW), NO_PREVIEW);
    }

    #[test]
    fn export_is_a_screenshot_only_for_a_png_with_a_view() {
        assert_eq!(select_export_strategy(Format::Png, Some(())), ExportStrategy::Screenshot(()));
        assert_eq!(select_export_strategy(Format::Png, None::<()>), ExportStrategy::Cave);
        assert_eq!(select_export_strategy(Format::Toml, Some(())), ExportStrategy::Recipe);
        assert_eq!(select_export_strategy(Format::Glb, Some(())), ExportStrategy::Cave);
    }
}
