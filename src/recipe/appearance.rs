//! The `[appearance]` table: the colours and textures of a cave.

use std::path::PathBuf;

choice! {
    /// A named set of colours and surface properties.
    PaletteName {
        /// Grey and cream beds with iron stains, and pale calcite.
        Limestone = "limestone",
        /// Polished white rock with grey bands.
        Marble = "marble",
        /// Red and ochre beds, matte and grainy.
        Sandstone = "sandstone",
        /// Dark volcanic rock with rusty stains.
        Basalt = "basalt",
        /// Blue, glossy and translucent.
        Ice = "ice",
    }
}

table! {
    /// Colours, roughness and textures, for pictures and exports. None of it changes the cave's shape.
    appearance: Appearance {
        /// The kind of rock. It supplies every colour and roughness below whose value is `"palette"`.
        palette: PaletteName = PaletteName::Limestone => Appearance;
        /// The base colour of dry rock.
        walls_color: Color = None => Appearance;
        /// The perceptual roughness of dry rock.
        walls_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The base colour of wet rock.
        wet_walls_color: Color = None => Appearance;
        /// The perceptual roughness of wet rock.
        wet_walls_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The base colour of calcite.
        speleothems_color: Color = None => Appearance;
        /// The perceptual roughness of calcite.
        speleothems_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The base colour of fallen blocks.
        breakdown_color: Color = None => Appearance;
        /// The perceptual roughness of fallen blocks.
        breakdown_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The base colour of sediment.
        sediment_color: Color = None => Appearance;
        /// The perceptual roughness of sediment.
        sediment_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The colour of the darkest beds.
        dark_beds_color: Color = None => Appearance;
        /// The colour of the lightest beds.
        light_beds_color: Color = None => Appearance;
        /// The colour of rock under a full iron stain.
        stains_color: Color = None => Appearance;
        /// The colour of the dark streaks under seeps.
        seepage_color: Color = None => Appearance;
        /// The colour of the film of mud on floors.
        silt_color: Color = None => Appearance;
        /// The colour of deep water.
        water_color: Color = None => Appearance;
        /// The perceptual roughness of water.
        water_roughness: Override = None, [0.0, 1.0] => Appearance;
        /// The length over which the textures below repeat.
        texture_size: f32 = 2.0, [0.1, 32.0] "m" => Appearance;
        /// A tiling PNG or JPEG file, in sRGB, that replaces the colour of dry rock.
        walls_color_map: File = PathBuf::new() => Appearance;
        /// A tiling normal map, with green up, that replaces the fine relief of dry rock.
        walls_normal_map: File = PathBuf::new() => Appearance;
        /// A tiling map whose green channel replaces the roughness of dry rock.
        walls_roughness_map: File = PathBuf::new() => Appearance;
        /// A tiling PNG or JPEG file, in sRGB, that replaces the colour of wet rock.
        wet_walls_color_map: File = PathBuf::new() => Appearance;
        /// A tiling normal map, with green up, that replaces the fine relief of wet rock.
        wet_walls_normal_map: File = PathBuf::new() => Appearance;
        /// A tiling map whose green channel replaces the roughness of wet rock.
        wet_walls_roughness_map: File = PathBuf::new() => Appearance;
        /// A tiling PNG or JPEG file, in sRGB, that replaces the colour of calcite.
        speleothems_color_map: File = PathBuf::new() => Appearance;
        /// A tiling normal map, with green up, that replaces the fine relief of calcite.
        speleothems_normal_map: File = PathBuf::new() => Appearance;
        /// A tiling map whose green channel replaces the roughness of calcite.
        speleothems_roughness_map: File = PathBuf::new() => Appearance;
        /// A tiling PNG or JPEG file, in sRGB, that replaces the colour of fallen blocks.
        breakdown_color_map: File = PathBuf::new() => Appearance;
        /// A tiling normal map, with green up, that replaces the fine relief of fallen blocks.
        breakdown_normal_map: File = PathBuf::new() => Appearance;
        /// A tiling map whose green channel replaces the roughness of fallen blocks.
        breakdown_roughness_map: File = PathBuf::new() => Appearance;
        /// A tiling PNG or JPEG file, in sRGB, that replaces the colour of sediment.
        sediment_color_map: File = PathBuf::new() => Appearance;
        /// A tiling normal map, with green up, that replaces the fine relief of sediment.
        sediment_normal_map: File = PathBuf::new() => Appearance;
        /// A tiling map whose green channel replaces the roughness of sediment.
        sediment_roughness_map: File = PathBuf::new() => Appearance;
    }
}
