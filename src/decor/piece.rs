//! A piece of decor is an instance of a prototype, at one of its levels of detail.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};

use super::surface::{PlacedSurface, Surface};
use crate::{
    Group, Vertex,
    mesh::{Obstacle, VerticalHit},
    process::placer::DecorInstance,
};

/// Without a budget, a piece takes the coarsest level whose removed triangles each cost less than this, in m².
const MAX_FREE_COST: f32 = 1.5e-5;
/// The triangle count at which a surface is assumed to have the same error as no surface.
const OMITTED_TRIANGLE_COUNT: usize = 2;

/// A shape in its own frame, at its typical size in metres.
#[derive(Debug)]
pub(crate) struct Prototype {
    /// Unique among the shared prototypes. `None` if one piece has this shape.
    pub name: Option<String>,
    pub(super) group: Group,
    /// Its silhouette area in m², weighted by how closely it is usually seen.
    pub(super) visible_area: f32,
    /// Finest first.
    pub(super) levels: Vec<Surface>,
}

impl Prototype {
    /// The surface of `level`, in the prototype's frame.
    pub fn get_surface(&self, level: usize) -> PlacedSurface<'_> {
        PlacedSurface {
            surface: &self.levels[level],
            transform: Affine3A::IDENTITY,
            group: self.group,
            root_weights: Vertex::encode_weights(self.group),
        }
    }
}

/// A prototype with its transform.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub prototype: Arc<Prototype>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Shape {
    fn to_affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// The position and the tip fraction of each vertex of the finest level.
    pub(super) fn iter_points(&self) -> impl Iterator<Item = (Vec3, f32)> + Clone {
        let transform = self.to_affine();
        let vertices = self.prototype.levels[0].vertices.iter();
        vertices.map(move |vertex| (transform.transform_point3(vertex.position), vertex.shading.tip_fraction))
    }
}

/// A [`DecorInstance`] that is fitted to the rock.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub shape: Shape,
    /// Where it is attached.
    pub root: VerticalHit,
    /// An index into the prototype's levels.
    pub level: usize,
    /// Its request, with the size that fitted.
    pub instance: DecorInstance,
    /// Selects its variant and its orientation.
    pub(super) seed: u32,
    /// The parts of it that collide.
    pub(super) obstacles: Vec<Obstacle>,
}

impl Piece {
    pub fn get_surface(&self) -> PlacedSurface<'_> {
        PlacedSurface {
            transform: self.shape.to_affine(),
            root_weights: self.root.weights,
            ..self.shape.prototype.get_surface(self.level)
        }
    }

    pub fn count_triangles(&self) -> usize {
        self.shape.prototype.levels[self.level].triangles.len()
    }

    /// The smallest count that [`reduce_to_budget`] can give it.
    pub fn count_min_triangles(&self) -> usize {
        let coarsest = self.shape.prototype.levels.last().filter(|_| !self.obstacles.is_empty());
        coarsest.map_or(0, |surface| surface.triangles.len())
    }

    /// In m².
    pub fn compute_visible_area(&self) -> f32 {
        self.shape.prototype.visible_area * self.shape.scale.x * self.shape.scale.y
    }

    /// The silhouette error that is added for each triangle saved by leaving `level`, in m². The error is assumed to be
    /// inversely proportional to the triangle count, so the cost rises with each level.
    fn compute_reduction_cost(&self, level: usize) -> f32 {
        let [count, next_count] = [level, level + 1].map(|level| {
            let surface = self.shape.prototype.levels.get(level);
            surface.map_or(OMITTED_TRIANGLE_COUNT, |surface| surface.triangles.len())
        });
        self.compute_visible_area() / (count * next_count) as f32
    }

    /// The level that suits its size when there is no budget.
    pub(super) fn select_level(&self) -> usize {
        let coarsest = self.shape.prototype.levels.len() - 1;
        (0..coarsest).find(|&level| self.compute_reduction_cost(level) > MAX_FREE_COST).unwrap_or(coarsest)
    }
}

/// Takes the cheapest reductions until `pieces` have at most `budget` triangles, or their minimum. A piece goes through
/// each of its coarser levels, and is then removed unless it collides.
pub(crate) fn reduce_to_budget(pieces: &mut Vec<Piece>, budget: usize) {
    let mut triangle_count: usize = pieces.iter().map(Piece::count_triangles).sum();
    if triangle_count <= budget {
        return;
    }
    let mut reductions: Vec<(f32, usize)> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let end_level = piece.shape.prototype.levels.len() - usize::from(!piece.obstacles.is_empty());
        reductions.extend((piece.level..end_level).map(|level| (piece.compute_reduction_cost(level), index)));
    }
    reductions.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_drawn = |piece: &Piece| piece.level < piece.shape.prototype.levels.len();
    for (_, index) in reductions {
        if triangle_count <= budget {
            break;
        }
        let piece = &mut pieces[index];
        triangle_count -= piece.count_triangles();
        piece.level += 1;
        if is_drawn(piece) {
            triangle_count += piece.count_triangles();
        }
    }
    pieces.retain(is_drawn);
}
