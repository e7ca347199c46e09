//! Palettes, and vertex colours for an engine's stock materials.

use speleo::{
    Vertex,
    appearance::{MaterialStyle, Palette, PaletteMap},
    glam::Vec3,
    material::compute_water_color,
    recipe::Appearance,
};

use crate::{
    SpeleoLayer, SpeleoMaterialStyle, SpeleoMesh, SpeleoPalette, SpeleoRecipe, SpeleoRgba, SpeleoStatus,
    arguments::{
        borrow_buffer, fill_buffer, read_enum, read_reference, read_slice, reject_argument, write_output,
    },
    recipe::{copy_recipe_state, read_palette_map},
    status::guard,
};

impl From<&Palette> for SpeleoPalette {
    fn from(palette: &Palette) -> Self {
        let convert = |style: MaterialStyle| SpeleoMaterialStyle {
            color: style.color.into(),
            roughness: style.roughness,
        };
        let [walls, wet_walls, speleothems, breakdown, sediment] = palette.materials.map(convert);
        Self { walls, wet_walls, speleothems, breakdown, sediment, water: convert(palette.water) }
    }
}

/// Gets the materials that the recipe's `[appearance]` table selects.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_get_palette(
    recipe: *const SpeleoRecipe,
    palette: *mut SpeleoPalette,
) -> SpeleoStatus {
    unsafe {
        write_output("palette", palette, || {
            Ok((&copy_recipe_state(recipe)?.recipe.appearance.resolve()).into())
        })
    }
}

/// Writes one colour for each vertex of `mesh`, which is of the `SpeleoLayer` `layer`, to a buffer of `capacity`
/// colours. Water is transparent at the shore, and darker and more opaque with depth. Any other layer is opaque, with
/// the colours of its groups blended. Inside an area of `recipe` that has a palette, that replaces `palette`. `recipe`
/// may be null.
///
/// Ownership: the caller's buffer; nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_mesh_compute_colors(
    mesh: *const SpeleoMesh,
    layer: u32,
    palette: *const SpeleoPalette,
    recipe: *const SpeleoRecipe,
    colors: *mut SpeleoRgba,
    capacity: usize,
) -> SpeleoStatus {
    use SpeleoLayer::{Collider, Decor, Rock, Water};
    guard(|| {
        let (mesh, palette) = unsafe { (read_reference("mesh", mesh)?, read_reference("palette", palette)?) };
        let vertices: &[Vertex] =
            unsafe { read_slice("mesh.vertices", mesh.vertices.cast(), mesh.vertex_count) }?;
        let is_water = read_enum("layer", layer, &[Rock, Collider, Water, Decor])? == Water;
        let SpeleoPalette { walls, wet_walls, speleothems, breakdown, sediment, water } = *palette;
        let mut base = Appearance::default().resolve();
        let styles = base.materials.iter_mut().chain([&mut base.water]);
        for (style, source) in styles.zip([walls, wet_walls, speleothems, breakdown, sediment, water]) {
            style.color = source.color.into();
            if !style.color.is_finite() {
                return Err(reject_argument(
                    "palette",
                    format!("given the colour {}", style.color),
                    "finite",
                ));
            }
        }
        let palette_map = if recipe.is_null() {
            PaletteMap::new(&Appearance::default(), &[])
        } else {
            unsafe { read_palette_map(recipe) }?
        }
        .with_base(base);
        let compute_color = |vertex: &Vertex| {
            let palette = palette_map.sample(vertex.position);
            let [r, g, b, a] = if is_water {
                compute_water_color(&palette, vertex).into()
            } else {
                let terms = std::iter::zip(palette.materials, vertex.group_weights());
                terms.map(|(style, weight)| style.color * weight).sum::<Vec3>().extend(1.0).into()
            };
            SpeleoRgba { r, g, b, a }
        };
        let colors = unsafe { borrow_buffer("colors", colors, capacity, vertices.len()) }?;
        fill_buffer(colors, vertices.iter().map(compute_color));
        Ok(())
    })
}
