//! Tests that need no device: linking, translation to each backend, and struct layouts.

use std::mem::offset_of;

use crate::{
    Vertex,
    blueprint::BrickTask,
    field::{
        frame,
        sdf::{
            brush::Brush,
            corridor_segment::CorridorSegment,
            filter::Filter,
            shape::Shape,
            solid::{AnalyticSolid, GpuAnchorRay},
        },
        strata::{PlaneSet, StrataUniform},
    },
    gpu::{
        args::Args,
        kernel_modules::{link_mesher_modules, link_pipeline_modules},
        layout::{BrickRecord, GridUniform},
        shaders::{ShaderFile, ShaderLibrary, assert_portable},
    },
    mesh::MaterialWeights,
    process::PROCESSES,
};

#[test]
fn every_shader_translates_to_every_backend() {
    for module in [link_pipeline_modules().unwrap(), link_mesher_modules().unwrap()].concat() {
        assert_portable(&module.source);
    }
}

#[test]
fn an_error_names_its_file_and_line() {
    let library = ShaderLibrary::new([
        ShaderFile::new("one", "#import two\nconst A = 1;\n"),
        ShaderFile::new("two", "#import one\n\nconst B = C;\n"),
        ShaderFile::new("three", "#import four\n"),
    ]);
    let error = library.link(&["one"]).unwrap().parse().unwrap_err().to_string();
    assert!(error.contains("shaders/two.wgsl:3:"), "{error}");
    let error = library.link(&["three"]).unwrap_err().to_string();
    assert!(error.contains("three imports `four`"), "{error}");
}

#[test]
fn a_file_that_is_imported_twice_is_linked_once() {
    let library = ShaderLibrary::new([
        ShaderFile::new("root", "#import left\r\n#import shared\r\nconst ROOT = LEFT + SHARED;"),
        ShaderFile::new("left", "#import shared\nconst LEFT = SHARED;"),
        ShaderFile::new("shared", "const SHARED = 1;"),
        ShaderFile::new("unused", "const UNUSED = 1;"),
    ]);
    let source = library.link(&["root"]).unwrap();
    assert_eq!(source.files.len(), 3);
    source.parse().unwrap();
}

#[test]
fn shared_structs_have_the_same_names_offsets_and_sizes() {
    macro_rules! layout {
        ($name:literal, $type:ty, $($field:ident),*) => {
            ($name, size_of::<$type>(), vec![$((stringify!($field).to_owned(), offset_of!($type, $field))),*])
        };
    }
    let modules: Vec<naga::Module> =
        link_pipeline_modules().unwrap().iter().map(|module| module.source.parse().unwrap().0).collect();
    for (name, size, fields) in [
        layout!(
            "Args",
            Args,
            parts,
            group_offset,
            first,
            count,
            seed,
            strength,
            statistics_index,
            seam_count,
            is_near_list,
            list_index,
            process_mask,
            max_carve_depth,
            floor_relief,
            iteration,
            is_closed,
            border_layer_count,
            is_air_phase,
            region_count,
            component_capacity,
            direction_count,
            anchor_count,
            is_top_level,
            vertex_capacity,
            triangle_capacity,
            chunk_count,
            supersample_shift,
            is_smoothing
        ),
        layout!("Grid", GridUniform, min_cell, voxel_size, max_cell, truncation, origin, band_width, halo),
        layout!("Brick", BrickRecord, coordinate, frame_chunk, chunk, chunk_first, chunk_count, parent),
        layout!("BrickTask", BrickTask, slot, first, count),
        layout!("PlaneSet", PlaneSet, phase_steps, spacing),
        layout!(
            "StrataUniform",
            StrataUniform,
            beds,
            joint_sets,
            water_table,
            microporosity,
            contrast,
            relief_seed,
            pore_seed
        ),
        layout!("FlowSource", frame::FlowSource, cell, length, offset, wall_distance, frame),
        layout!("Brush", Brush, cell, sign, offset, radius, axes),
        layout!("Filter", Filter, brush, normal, is_smoothing),
        layout!("MaterialWeights", MaterialWeights, deposits, rock, wet),
        layout!(
            "AnalyticSolid",
            AnalyticSolid,
            shape,
            detail,
            waves,
            kind,
            group,
            blend_width,
            coating_width,
            shear,
            length_compensation,
            strength_threshold,
            process
        ),
        layout!("GpuAnchorRay", GpuAnchorRay, cell, slot, step, step_count, planned_distance),
        layout!(
            "CorridorSegment",
            CorridorSegment,
            cell,
            horizontal_length,
            offset,
            gradient,
            direction,
            half_width,
            tolerance,
            passage_half_width,
            ceiling_height,
            support_depth,
            weight,
            base_level_depth,
            protection,
            headroom,
            pit_fill_depth,
            bank_height,
            apron_depths,
            apron_gradient,
            padding
        ),
        layout!("Vertex", Vertex, position, normal, flow, surface, weights),
        layout!(
            "Shape",
            Shape,
            cell,
            chain,
            offset,
            length,
            axis,
            bluntness,
            up,
            side_count,
            start_section,
            section_delta,
            zero_strength_offset,
            narrowing,
            side_rotation,
            local_strength,
            has_local_strength
        ),
    ] {
        let declared = modules
            .iter()
            .flat_map(|module| module.types.iter().map(|(_, wgsl_type)| wgsl_type))
            .find(|wgsl_type| wgsl_type.name.as_deref() == Some(name));
        let naga::TypeInner::Struct { members, span } = &declared.unwrap().inner else {
            panic!("{name} is not a struct")
        };
        let members: Vec<_> =
            members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect();
        assert_eq!((*span as usize, members), (size, fields), "{name}");
    }
}

#[test]
fn every_erosion_process_has_a_weight_index_in_the_frame() {
    assert!(
        PROCESSES.iter().filter(|process| process.erosion.is_some()).count()
            <= frame::WETNESS_WEIGHT_INDEX as usize
    );
}
