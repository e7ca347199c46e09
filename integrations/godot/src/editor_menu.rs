//! The menu that the 3D editor shows while a cave is selected.

use godot::{
    classes::{
        EditorFileDialog, EditorInterface, EditorPlugin, IEditorPlugin, MenuButton, ResourceSaver,
        editor_plugin::CustomControlContainer, file_dialog::FileMode, resource_saver::SaverFlags,
    },
    global::Error as Status,
    prelude::*,
};

use crate::{
    cave::SpeleoCave,
    recipe::{PRESET_PROPERTY, STORED_PROPERTY},
};

#[derive(Clone, Copy, Default)]
enum Action {
    #[default]
    Regenerate,
    LoadRecipe,
    SaveRecipe,
    BakeScene,
}

const MENU_ITEMS: [(Action, &str); 4] = [
    (Action::Regenerate, "Regenerate"),
    (Action::LoadRecipe, "Load Recipe..."),
    (Action::SaveRecipe, "Save Recipe..."),
    (Action::BakeScene, "Bake Scene..."),
];

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct SpeleoEditorMenu {
    base: Base<EditorPlugin>,
    /// The dialog is a child of the button.
    controls: Option<(Gd<MenuButton>, Gd<EditorFileDialog>)>,
    cave_id: Option<InstanceId>,
    /// What to do with the file that the dialog selects.
    action: Action,
}

#[godot_api]
impl IEditorPlugin for SpeleoEditorMenu {
    fn enter_tree(&mut self) {
        let (mut button, mut dialog) = (MenuButton::new_alloc(), EditorFileDialog::new_alloc());
        button.set_name("SpeleoCaveMenu");
        button.set_text("Cave");
        button.hide();
        button.add_child(&dialog);
        // In the editor, the crate warns of typed connections when it shuts down.
        dialog.connect("file_selected", &self.base().callable("run_file_action"));
        if let Some(mut popup) = button.get_popup() {
            MENU_ITEMS.iter().for_each(|&(_, label)| popup.add_item(label));
            popup.connect("index_pressed", &self.base().callable("select_item"));
        }
        self.base_mut().add_control_to_container(CustomControlContainer::SPATIAL_EDITOR_MENU, &button);
        self.controls = Some((button, dialog));
    }

    fn exit_tree(&mut self) {
        if let Some((button, _)) = self.controls.take() {
            self.base_mut()
                .remove_control_from_container(CustomControlContainer::SPATIAL_EDITOR_MENU, &button);
            button.free();
        }
    }

    fn handles(&self, object: Gd<Object>) -> bool {
        object.try_cast::<SpeleoCave>().is_ok()
    }

    fn edit(&mut self, object: Option<Gd<Object>>) {
        self.cave_id = object.map(|object| object.instance_id());
    }

    fn make_visible(&mut self, is_visible: bool) {
        if let Some((button, _)) = &mut self.controls {
            button.set_visible(is_visible);
        }
    }
}

#[godot_api]
impl SpeleoEditorMenu {
    fn find_cave(&self) -> Option<Gd<SpeleoCave>> {
        Gd::try_from_instance_id(self.cave_id?).ok()
    }

    #[func]
    fn select_item(&mut self, index: i64) {
        let (Some(mut cave), Some((_, dialog))) = (self.find_cave(), &mut self.controls) else { return };
        let Some(&(action, label)) = MENU_ITEMS.get(index as usize) else { return };
        let (mode, filter) = match action {
            Action::Regenerate => return cave.bind_mut().regenerate(),
            Action::LoadRecipe => (FileMode::OPEN_FILE, "*.toml"),
            Action::SaveRecipe => (FileMode::SAVE_FILE, "*.toml"),
            Action::BakeScene => (FileMode::SAVE_FILE, "*.scn"),
        };
        self.action = action;
        dialog.set_file_mode(mode);
        dialog.set_title(label.trim_end_matches('.'));
        dialog.set_filters(&PackedStringArray::from([filter.into()]));
        dialog.popup_file_dialog();
    }

    #[func]
    fn run_file_action(&mut self, path: GString) {
        let Some(mut cave) = self.find_cave() else { return };
        // The editor calls this plugin back while it commits an action or saves a resource.
        let action = self.action;
        let _guard = self.base_mut();
        match action {
            Action::Regenerate => {}
            Action::LoadRecipe => load_recipe_with_undo(cave, path),
            Action::SaveRecipe => _ = cave.bind_mut().save_recipe(path),
            Action::BakeScene => {
                let Some(scene) = cave.bind_mut().bake_scene() else { return };
                let status =
                    ResourceSaver::singleton().save_ex(&scene).path(&path).flags(SaverFlags::COMPRESS).done();
                if status != Status::OK {
                    godot_error!("SpeleoCave: saving {path} failed with {status:?}");
                }
            }
        }
    }
}

fn load_recipe_with_undo(mut cave: Gd<SpeleoCave>, path: GString) {
    let names = [PRESET_PROPERTY, STORED_PROPERTY];
    let old_values = names.map(|name| cave.get(name));
    let status = cave.bind_mut().load_recipe(path);
    let Some(mut history) =
        EditorInterface::singleton().get_editor_undo_redo().filter(|_| status == Status::OK)
    else {
        return;
    };
    history.create_action("Load Recipe");
    for (name, old_value) in names.into_iter().zip(old_values) {
        history.add_do_property(&cave, name, &cave.get(name));
        history.add_undo_property(&cave, name, &old_value);
    }
    history.commit_action();
}
