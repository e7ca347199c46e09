//! The import graph of `src`: directories are layered, and files form no cycle.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::LazyLock,
};

use petgraph::{algo::tarjan_scc, graph::DiGraph};
use syn::{Item, UseTree, visit::Visit};

/// A top-level module imports only from those before it. `docs/architecture.md` describes them.
const LAYERS: &[&str] = &[
    "fault",
    "error",
    "math",
    "recipe",
    "field",
    "appearance",
    "mesh",
    "populate",
    "tiles",
    "terrain",
    "plan",
    "corridor",
    "process",
    "blueprint",
    "report",
    "reference",
    "water",
    "decor",
    "play",
    "gpu",
    "cave",
    "material",
    "session",
    "generator",
    "live",
    "render",
    "bake",
    "formats",
    "viewer",
];

type ItemPath = Vec<String>;

/// One source file, without its tests.
#[derive(Default)]
struct Module {
    path: ItemPath,
    children: BTreeSet<String>,
    /// The target of each name that a `use` binds.
    imports: BTreeMap<String, ItemPath>,
    /// Every path into the crate that the file mentions.
    references: Vec<ItemPath>,
    has_glob_export: bool,
}

impl Module {
    /// The absolute form of a path, if it starts with `crate`, `super` or a child module.
    fn to_absolute(&self, path: &[String]) -> Option<ItemPath> {
        match path.first()?.as_str() {
            "crate" => Some(path[1..].to_vec()),
            "super" => {
                let depth = path.iter().take_while(|segment| *segment == "super").count();
                Some([&self.path[..self.path.len() - depth], &path[depth..]].concat())
            }
            first => self.children.contains(first).then(|| [&self.path, path].concat()),
        }
    }

    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree, is_export: bool) {
        let (name, binding) = match tree {
            UseTree::Path(path) => {
                return self.add_use_tree(
                    &[prefix, &[path.ident.to_string()]].concat(),
                    &path.tree,
                    is_export,
                );
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use_tree(prefix, tree, is_export));
            }
            UseTree::Glob(_) => return self.has_glob_export |= is_export,
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        if let Some(target) = self.to_absolute(&[prefix, &[name.to_string()]].concat()) {
            self.imports.insert(binding.to_string(), target.clone());
            self.references.push(target);
        }
    }
}

fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test"))
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_test_only(&item.attrs) {
            self.add_use_tree(&[], &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
        }
    }

    /// A default type argument, as in `Parameter<R = Recipe>`, is shorthand for callers and not a dependency.
    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        parameter.bounds.iter().for_each(|bound| self.visit_type_param_bound(bound));
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: ItemPath = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if segments.len() > 1 {
            self.references.extend(self.to_absolute(&segments));
        }
        syn::visit::visit_path(self, path);
    }
}

fn load_modules(path: ItemPath, modules: &mut BTreeMap<ItemPath, Module>) {
    let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path.join("/"));
    let candidates = [stem.join("lib.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
    let source = candidates.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap();
    let file = syn::parse_file(&source).unwrap();
    let mut module = Module { path: path.clone(), ..Module::default() };
    for item in &file.items {
        if let Item::Mod(child) = item
            && child.content.is_none()
            && !is_test_only(&child.attrs)
        {
            module.children.insert(child.ident.to_string());
            load_modules([&path[..], &[child.ident.to_string()]].concat(), modules);
        }
    }
    module.visit_file(&file);
    modules.insert(path, module);
}

/// The module that defines an item, after following re-exports.
fn resolve_module<'a>(modules: &'a BTreeMap<ItemPath, Module>, path: &[String]) -> &'a Module {
    let module = (0..=path.len()).rev().find_map(|length| modules.get(&path[..length])).unwrap();
    match path.get(module.path.len()).and_then(|name| module.imports.get(name)) {
        Some(target) if target != path => resolve_module(modules, target),
        _ => module,
    }
}

static MODULES: LazyLock<BTreeMap<ItemPath, Module>> = LazyLock::new(|| {
    let mut modules = BTreeMap::new();
    load_modules(Vec::new(), &mut modules);
    modules
});

/// Each pair of an importing and a defining module. A module may use the items of its own ancestors.
fn list_imports(modules: &BTreeMap<ItemPath, Module>) -> BTreeSet<(&ItemPath, &ItemPath)> {
    let imports = modules.values().flat_map(|module| {
        module.references.iter().map(|path| (&module.path, &resolve_module(modules, path).path))
    });
    imports.filter(|(importer, definer)| !importer.is_empty() && !importer.starts_with(definer)).collect()
}

#[test]
fn files_form_no_import_cycle() {
    let mut graph = DiGraph::new();
    let nodes: BTreeMap<_, _> = MODULES.keys().map(|path| (path, graph.add_node(path.join("::")))).collect();
    for (importer, definer) in list_imports(&MODULES) {
        graph.add_edge(nodes[importer], nodes[definer], ());
    }
    assert!(graph.edge_count() > MODULES.len(), "too few imports were parsed: {}", graph.edge_count());
    let cycles: Vec<Vec<&String>> = tarjan_scc(&graph)
        .into_iter()
        .filter(|component| component.len() > 1)
        .map(|component| component.iter().map(|&node| &graph[node]).collect())
        .collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn modules_import_only_from_earlier_layers() {
    let get_layer = |path: &ItemPath| LAYERS.iter().position(|layer| *layer == path[0]).expect(&path[0]);
    let violations: Vec<String> = list_imports(&MODULES)
        .into_iter()
        .filter(|(importer, definer)| get_layer(definer) > get_layer(importer))
        .map(|(importer, definer)| format!("{} imports {}", importer.join("::"), definer.join("::")))
        .collect();
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn only_the_session_imports_the_cpu_reference() {
    let importers: BTreeSet<&str> = list_imports(&MODULES)
        .into_iter()
        .filter(|(importer, definer)| definer[0] == "reference" && importer[0] != "reference")
        .map(|(importer, _)| importer[0].as_str())
        .collect();
    assert_eq!(importers, BTreeSet::from(["session"]));
}

#[test]
fn no_module_has_a_glob_export() {
    let offenders: Vec<_> =
        MODULES.values().filter(|module| module.has_glob_export).map(|module| &module.path).collect();
    assert!(offenders.is_empty(), "{offenders:?}");
}
