//! Recipes, with the files that they name.

use std::{
    collections::BTreeSet,
    ffi::{c_char, c_void},
    sync::RwLock,
};

use speleo::{
    Preset, Recipe,
    appearance::PaletteMap,
    recipe::{Choice, Declared, InputFiles, Value},
};

use crate::{
    SpeleoBytes, SpeleoStatus, SpeleoStringList,
    arguments::{
        destroy_handle, lock_exclusive, lock_shared, read_reference, read_slice, read_string,
        reject_argument, write_optional_output, write_output,
    },
    status::{Result, guard},
};

/// The parameters and the edits of a cave, and any input files that were given as bytes.
pub struct SpeleoRecipe {
    state: RwLock<RecipeState>,
}

#[derive(Clone)]
pub(crate) struct RecipeState {
    pub recipe: Recipe,
    pub files: InputFiles,
}

impl SpeleoRecipe {
    pub(crate) fn create_handle(recipe: Recipe, files: InputFiles) -> *mut Self {
        Box::into_raw(Box::new(Self { state: RwLock::new(RecipeState { recipe, files }) }))
    }
}

unsafe fn read_state<'a>(recipe: *const SpeleoRecipe) -> Result<&'a RwLock<RecipeState>> {
    unsafe { read_reference("recipe", recipe) }.map(|recipe| &recipe.state)
}

pub(crate) unsafe fn copy_recipe_state(recipe: *const SpeleoRecipe) -> Result<RecipeState> {
    unsafe { read_state(recipe) }.map(|state| lock_shared(state).clone())
}

/// The palettes of the recipe's areas.
pub(crate) unsafe fn read_palette_map(recipe: *const SpeleoRecipe) -> Result<PaletteMap> {
    let state = lock_shared(unsafe { read_state(recipe) }?);
    Ok(PaletteMap::new(&state.recipe.appearance, &state.recipe.areas))
}

/// Lists the names of the presets.
///
/// Ownership: the caller releases `names->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_list_presets(names: *mut SpeleoStringList) -> SpeleoStatus {
    unsafe { write_output("names", names, || Ok(SpeleoStringList::new(Preset::NAMES))) }
}

/// Creates the recipe of a preset, such as "game".
///
/// Ownership: the caller destroys `*recipe`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_create(
    preset: *const c_char,
    recipe: *mut *mut SpeleoRecipe,
) -> SpeleoStatus {
    unsafe {
        write_output("recipe", recipe, || {
            let preset = Preset::from_name("preset", read_string("preset", preset)?)?;
            Ok(SpeleoRecipe::create_handle(Recipe::preset(preset), InputFiles::default()))
        })
    }
}

/// Creates a recipe from the `length` bytes of a TOML file. Its paths stay as they are written.
///
/// Ownership: the caller destroys `*recipe`. `toml` is not kept.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_parse(
    toml: *const c_void,
    length: usize,
    recipe: *mut *mut SpeleoRecipe,
) -> SpeleoStatus {
    unsafe {
        write_output("recipe", recipe, || {
            let recipe = Recipe::from_bytes(read_slice("toml", toml.cast(), length)?)?;
            Ok(SpeleoRecipe::create_handle(recipe, InputFiles::default()))
        })
    }
}

/// Creates an independent copy of `recipe`, with its files.
///
/// Ownership: the caller destroys `*copy`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_copy(
    recipe: *const SpeleoRecipe,
    copy: *mut *mut SpeleoRecipe,
) -> SpeleoStatus {
    unsafe {
        write_output("copy", copy, || {
            let RecipeState { recipe, files } = copy_recipe_state(recipe)?;
            Ok(SpeleoRecipe::create_handle(recipe, files))
        })
    }
}

/// Destroys `recipe`. A stream that was given it has its own copy. Null is ignored.
///
/// Ownership: it consumes `recipe`.
/// Threading: any thread, once no other call is using `recipe`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_destroy(recipe: *mut SpeleoRecipe) {
    unsafe { destroy_handle(recipe) }
}

/// Sets the parameter with a dotted `key` from a TOML `value`, whose quotes are optional: "size" to "[32, 16, 32]", or
/// "appearance.palette" to "ice". `list[0].key` is a key of a list's first item. On an error the recipe is unchanged.
///
/// Ownership: the strings are not kept.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_set(
    recipe: *mut SpeleoRecipe,
    key: *const c_char,
    value: *const c_char,
) -> SpeleoStatus {
    guard(|| unsafe { set_parameter(recipe, key, read_string("value", value)?) })
}

/// `speleo_recipe_set` for a number or an integer, so that no locale affects its decimal separator.
///
/// Ownership: `key` is not kept.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_set_number(
    recipe: *mut SpeleoRecipe,
    key: *const c_char,
    value: f64,
) -> SpeleoStatus {
    guard(|| {
        if !value.is_finite() {
            return Err(reject_argument("value", value, "finite"));
        }
        unsafe { set_parameter(recipe, key, &value.to_string()) }
    })
}

unsafe fn set_parameter(recipe: *mut SpeleoRecipe, key: *const c_char, value: &str) -> Result<()> {
    let (state, key) = unsafe { (read_state(recipe)?, read_string("key", key)?) };
    Ok(lock_exclusive(state).recipe.set(key, value)?)
}

/// Gets the parameter with a dotted `key`, as a TOML value that `speleo_recipe_set` accepts. Strings have their quotes.
///
/// Ownership: the caller releases `value->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_get(
    recipe: *const SpeleoRecipe,
    key: *const c_char,
    value: *mut SpeleoBytes,
) -> SpeleoStatus {
    unsafe {
        write_output("value", value, || {
            let (recipe, key) = (&lock_shared(read_state(recipe)?).recipe, read_string("key", key)?);
            if key.trim().eq_ignore_ascii_case("preset") {
                return Ok(SpeleoBytes::new(format!("{:?}", recipe.base_preset().name())));
            }
            let parameter = Recipe::parameter(key)?;
            Ok(SpeleoBytes::new(parameter.format(parameter.get(recipe))))
        })
    }
}

/// Gets a parameter that is a number or an integer. It returns `SPELEO_STATUS_EMPTY` if the value is "palette".
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_get_number(
    recipe: *const SpeleoRecipe,
    key: *const c_char,
    value: *mut f64,
) -> SpeleoStatus {
    unsafe {
        write_optional_output("value", value, || {
            let (recipe, key) = (&lock_shared(read_state(recipe)?).recipe, read_string("key", key)?);
            match Recipe::parameter(key)?.get(recipe) {
                Value::Number(number) => Ok(Some(number.into())),
                Value::Integer(integer) => Ok(Some(integer.into())),
                Value::Override(number) => Ok(number.map(f64::from)),
                _ => Err(reject_argument("key", format!("{key:?}"), "the key of a number or an integer")),
            }
        })
    }
}

/// Checks the constraints between parameters. A stream does this itself.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_validate(recipe: *const SpeleoRecipe) -> SpeleoStatus {
    guard(|| Ok(lock_shared(unsafe { read_state(recipe) }?).recipe.validate()?))
}

/// Formats the full recipe as TOML, with its edits.
///
/// Ownership: the caller releases `toml->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_to_toml(
    recipe: *const SpeleoRecipe,
    toml: *mut SpeleoBytes,
) -> SpeleoStatus {
    unsafe {
        write_output("toml", toml, || Ok(SpeleoBytes::new(lock_shared(read_state(recipe)?).recipe.to_toml())))
    }
}

/// Lists the distinct paths of the input files that the recipe names.
///
/// Ownership: the caller releases `paths->storage`.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_list_files(
    recipe: *const SpeleoRecipe,
    paths: *mut SpeleoStringList,
) -> SpeleoStatus {
    unsafe {
        write_output("paths", paths, || {
            let files = lock_shared(read_state(recipe)?).recipe.list_input_files();
            let paths = BTreeSet::from_iter(files.iter().map(|(_, path)| path.to_string_lossy()));
            Ok(SpeleoStringList::new(paths))
        })
    }
}

/// Gives the `length` bytes of the file at `path`, as the recipe spells it. A recipe that has any such file reads
/// nothing from the file system, so give it every file of `speleo_recipe_list_files`.
///
/// Ownership: `bytes` is copied.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speleo_recipe_add_file(
    recipe: *mut SpeleoRecipe,
    path: *const c_char,
    bytes: *const c_void,
    length: usize,
) -> SpeleoStatus {
    guard(|| unsafe {
        let (path, bytes) = (read_string("path", path)?, read_slice::<u8>("bytes", bytes.cast(), length)?);
        lock_exclusive(read_state(recipe)?).files.insert(path, bytes.to_vec());
        Ok(())
    })
}
