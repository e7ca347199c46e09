//! The passes that follow marching cubes: analytic deposit surfaces, refinement, material groups and normals.

mod clip;
mod mesher;
mod normals;
mod passes;
mod project;
mod remesh;
mod solid_query;
mod split;
mod vertex_attributes;

pub(crate) use mesher::SurfaceMesher;
pub(crate) use remesh::remesh_patch;
