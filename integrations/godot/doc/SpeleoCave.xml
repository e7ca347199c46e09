<?xml version="1.0" encoding="UTF-8" ?>
<class name="SpeleoCave" inherits="Node3D">
	<brief_description>
		A limestone cave that is generated, streamed and dug in the background.
	</brief_description>
	<description>
		The node generates the cave of its recipe, which is a [member preset] and the parameters that override it. Each parameter is a property, such as [code]seed[/code] or [code]layout/density[/code]. A change regenerates the cave, and the old one stays until the new one is complete.
		Meshes, static bodies, navigation regions and markers are internal descendants, which the scene does not save. Methods take and return positions in world space, and lengths in the cave's own metres. Use the node only on the main thread.
	</description>
	<methods>
		<method name="add_edit">
			<return type="int" />
			<param index="0" name="edit" type="Dictionary" />
			<description>
				As [method dig], for any shape. [param edit] has the keys of an item of [member edits], such as [code]{shape = "box", add = true, position = point, size = Vector3(3, 0.5, 1)}[/code]. Its [code]position[/code] is in world space, and its other keys are along the cave's axes.
			</description>
		</method>
		<method name="apply_command">
			<return type="int" enum="Error" />
			<param index="0" name="command" type="PackedByteArray" />
			<description>
				Applies a command from another peer's [signal edited] or [method list_commands]. It does not emit [signal edited].
			</description>
		</method>
		<method name="bake_scene">
			<return type="PackedScene" />
			<description>
				Returns the loaded regions at full detail, as nodes and resources that need no extension. It blocks. While [method is_busy], it logs an error and returns [code]null[/code].
			</description>
		</method>
		<method name="cast_ray" qualifiers="const">
			<return type="Dictionary" />
			<param index="0" name="from" type="Vector3" />
			<param index="1" name="to" type="Vector3" />
			<description>
				Returns the [code]position[/code], [code]normal[/code] and [code]material[/code] of the first hit on the full mesh, or an empty dictionary. It needs no collision.
			</description>
		</method>
		<method name="dig">
			<return type="int" />
			<param index="0" name="position" type="Vector3" />
			<param index="1" name="radius" type="float" default="1.0" />
			<description>
				Removes a sphere of rock, and appends it to [member edits]. Returns an id for [method remove_edit], or logs an error and returns -1.
			</description>
		</method>
		<method name="dig_capsule">
			<return type="int" />
			<param index="0" name="from" type="Vector3" />
			<param index="1" name="to" type="Vector3" />
			<param index="2" name="radius" type="float" default="1.0" />
			<description>
				As [method dig], for a tunnel.
			</description>
		</method>
		<method name="get_markers" qualifiers="const">
			<return type="Marker3D[]" />
			<param index="0" name="kind" type="String" default="&quot;&quot;" />
			<description>
				Returns the markers of the loaded regions: all of them, or those of one [param kind], which is [code]entrance[/code], [code]exit[/code], [code]chamber[/code], [code]pack[/code] or [code]monster[/code]. The metadata [code]extras[/code] has a marker's details. A marker and its children are freed when its region is regenerated or unloaded.
			</description>
		</method>
		<method name="get_parameter" qualifiers="const">
			<return type="Variant" />
			<param index="0" name="key" type="String" />
			<description>
				Returns the parameter with a recipe's dotted [param key], such as [code]walker.radius[/code].
			</description>
		</method>
		<method name="get_region_at" qualifiers="const">
			<return type="Vector3i" />
			<param index="0" name="position" type="Vector3" />
			<description>
				Returns the region of an endless cave that contains [param position]. Any other cave is the single region [constant Vector3i.ZERO].
			</description>
		</method>
		<method name="get_routes" qualifiers="const">
			<return type="PackedVector3Array[]" />
			<param index="0" name="region" type="Vector3i" default="Vector3i(0, 0, 0)" />
			<description>
				Returns the foot positions from the entrance of a [member playable] region to each of its chambers and exits. It is empty while an edit is being verified.
			</description>
		</method>
		<method name="get_spawn_transform" qualifiers="const">
			<return type="Transform3D" />
			<description>
				Returns the foot position at the entrance, facing inwards. In an endless cave it is that of the region nearest to the [member focus].
			</description>
		</method>
		<method name="is_busy" qualifiers="const">
			<return type="bool" />
			<description>
				Returns whether any generation, edit or upload remains.
			</description>
		</method>
		<method name="is_loaded_at" qualifiers="const">
			<return type="bool" />
			<param index="0" name="position" type="Vector3" />
			<description>
				Returns whether the region of [param position] has its meshes and collision, and they are not being replaced. Hold bodies still while it does not.
			</description>
		</method>
		<method name="is_rock" qualifiers="const">
			<return type="bool" />
			<param index="0" name="position" type="Vector3" />
			<description>
				Returns whether [param position] is inside rock, or outside every loaded region.
			</description>
		</method>
		<method name="list_commands" qualifiers="const">
			<return type="PackedByteArray[]" />
			<description>
				Returns the commands that bring a peer with no edits up to date.
			</description>
		</method>
		<method name="load_recipe">
			<return type="int" enum="Error" />
			<param index="0" name="path" type="String" />
			<description>
				Replaces the preset and every parameter with those of a TOML recipe. Its relative paths start from its own directory. An invalid file logs an error, and changes nothing.
			</description>
		</method>
		<method name="regenerate">
			<return type="void" />
			<description>
				Reads the recipe's input files again if they have changed, and regenerates. If only textures have changed, only the material is rebuilt.
			</description>
		</method>
		<method name="remove_edit">
			<return type="int" enum="Error" />
			<param index="0" name="id" type="int" />
			<description>
				Undoes an edit. After a regeneration, each edit's id is its index in [member edits].
			</description>
		</method>
		<method name="save_recipe" qualifiers="const">
			<return type="int" enum="Error" />
			<param index="0" name="path" type="String" />
			<description>
				Writes the recipe as TOML, with its edits. An existing recipe keeps its comments, and any other existing file is an error.
			</description>
		</method>
		<method name="set_parameter">
			<return type="int" enum="Error" />
			<param index="0" name="key" type="String" />
			<param index="1" name="value" type="Variant" />
			<description>
				Sets the parameter with a recipe's dotted [param key]. [code]null[/code] restores the preset's value. An unknown key or an invalid value logs an error, and changes nothing.
			</description>
		</method>
	</methods>
	<members>
		<member name="backend" type="String" setter="set_backend" getter="get_backend" default="&quot;auto&quot;">
			Where the cave is generated: [code]gpu[/code], [code]cpu[/code], or [code]auto[/code] for the GPU if there is one. A change applies from the next regeneration.
		</member>
		<member name="cast_shadows" type="bool" setter="set_cast_shadows" getter="get_cast_shadows" default="true">
			Whether rock and decor cast shadows. Rock casts them from both sides, so it blocks sunlight.
		</member>
		<member name="collision_enabled" type="bool" setter="set_collision_enabled" getter="get_collision_enabled" default="true">
			Whether each chunk of the collider is a [StaticBody3D].
		</member>
		<member name="collision_layer" type="int" setter="set_collision_layer" getter="get_collision_layer" default="1">
			The physics layers of those bodies.
		</member>
		<member name="focus" type="Node3D" setter="set_focus" getter="get_focus">
			The centre of streaming and of the levels of detail. If it is not set, a game uses the current camera, and the editor the centre of [member region].
		</member>
		<member name="frame_budget_ms" type="float" setter="set_frame_budget_ms" getter="get_frame_budget_ms" default="1.0">
			The main thread's time for chunks in each frame. At least one chunk is handled. The editor allows eight times as much.
		</member>
		<member name="lod_distance" type="float" setter="set_lod_distance" getter="get_lod_distance" default="32.0">
			Rock beyond 1, 2 and 4 times this distance from the [member focus] is simplified. At 0, and in the editor, it keeps full detail.
		</member>
		<member name="memory_cap_mib" type="int" setter="set_memory_cap_mib" getter="get_memory_cap_mib" default="1024">
			The maximum memory of the loaded regions of an endless cave, without Godot's copies.
		</member>
		<member name="navigation_enabled" type="bool" setter="set_navigation_enabled" getter="get_navigation_enabled" default="true">
			Whether each chunk of the navmesh is a [NavigationRegion3D], and each jump or climb a [NavigationLink3D] with the metadata [code]move[/code].
		</member>
		<member name="navigation_layers" type="int" setter="set_navigation_layers" getter="get_navigation_layers" default="1">
			The navigation layers of those regions and links.
		</member>
		<member name="parameters" type="Dictionary" setter="" getter="">
			The parameters that differ from the [member preset], by recipe key. This is what a scene stores. Assigning it replaces them all.
		</member>
		<member name="preset" type="String" setter="" getter="" default="&quot;game&quot;">
			Supplies the value of each parameter that is not overridden.
		</member>
		<member name="remove_detached_rock" type="bool" setter="set_remove_detached_rock" getter="get_remove_detached_rock" default="true">
			Whether rock that a dig cuts loose is removed, and reported by [signal rock_detached].
		</member>
		<member name="rock_material_override" type="Material" setter="set_rock_material_override" getter="get_rock_material_override">
			Replaces the material of rock and decor. [code]COLOR[/code] has a vertex's wetness, and its coverage of speleothems, breakdown and sediment.
		</member>
		<member name="streaming_radius" type="float" setter="set_streaming_radius" getter="get_streaming_radius" default="24.0">
			The regions of an endless cave within this distance of the [member focus] are loaded.
		</member>
		<member name="water_material_override" type="Material" setter="set_water_material_override" getter="get_water_material_override">
			Replaces the material of water. [code]COLOR[/code] has a vertex's sRGB colour and its opacity.
		</member>
		<!-- PARAMETERS -->
	</members>
	<signals>
		<signal name="edited">
			<param index="0" name="command" type="PackedByteArray" />
			<description>
				Emitted for each edit that this node adds or removes, with the command for [method apply_command] on other peers.
			</description>
		</signal>
		<signal name="faults_changed">
			<param index="0" name="region" type="Vector3i" />
			<param index="1" name="faults" type="PackedStringArray" />
			<description>
				Emitted when a [member playable] region gains or loses faults, such as a pit that an edit has dug.
			</description>
		</signal>
		<signal name="generated">
			<description>
				Emitted once for each new cave, when its first region has its meshes, collision and markers. Edits and the appearance do not repeat it.
			</description>
		</signal>
		<signal name="generation_failed">
			<param index="0" name="message" type="String" />
			<description>
				Emitted when a recipe is rejected or its generation fails. The error is also logged, and the old cave stays.
			</description>
		</signal>
		<signal name="region_ready">
			<param index="0" name="region" type="Vector3i" />
			<description>
				Emitted when a new or regenerated region has its meshes, collision and markers. Its navigation follows.
			</description>
		</signal>
		<signal name="region_removed">
			<param index="0" name="region" type="Vector3i" />
			<description>
				Emitted when a region has been unloaded.
			</description>
		</signal>
		<signal name="rock_detached">
			<param index="0" name="mesh" type="ArrayMesh" />
			<param index="1" name="world_transform" type="Transform3D" />
			<param index="2" name="volume" type="float" />
			<description>
				Emitted when a dig has cut a piece of rock loose. [param mesh] is closed, and its origin is its centre of mass.
			</description>
		</signal>
		<signal name="work_finished">
			<description>
				Emitted when the last generation, edit or upload has ended. The navigation regions are then complete, and the navigation server applies them a few physics frames later.
			</description>
		</signal>
	</signals>
</class>
