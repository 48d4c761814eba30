//! What to install, where the project has no rule that a distribution can use.

use super::{
    entry::{Entry, origins},
    substitutions::outputs_in_source,
};
use crate::{
    check::inspect::Inspection,
    facts::upstream::BuildSystem,
    files::unpacked::base_name,
    lang::build::{BUILD, Product, SOURCE, absolute, relative},
};

pub fn keys(inspection: &Inspection, subdir: &str, entry: &mut Entry) {
    let (system, build) = (inspection.controls.setup.system, &inspection.reading.build);
    match &build.install {
        Some(rule) if rule.heeds_prefix && !rule.heeds_destdir => {
            return entry.set("install.destdir", false, origins([&rule.place]));
        }
        Some(rule) if rule.heeds_prefix => return,
        _ if system == BuildSystem::Cargo => return entry.miss("the crate has no program to install."),
        _ => {}
    }
    let source = absolute(SOURCE, subdir);
    let takes_source = system == BuildSystem::Make || !outputs_in_source(inspection).is_empty();
    let folder_of = |product: &Product| match &product.path.text {
        path if path.starts_with(SOURCE) => takes_source.then_some(source.as_str()),
        path => (system != BuildSystem::Make && path.starts_with(BUILD)).then_some(BUILD),
    };
    let named = |is_wanted: &dyn Fn(&Product) -> bool| -> Vec<&Product> {
        let is_in_reach = |product: &&Product| folder_of(product).is_some();
        let all: Vec<&Product> =
            build.products.iter().filter(is_in_reach).filter(|product| is_wanted(product)).collect();
        let is_test = |product: &&Product| product.path.text.to_lowercase().contains("test");
        if all.iter().all(is_test) { all } else { all.into_iter().filter(|product| !is_test(product)).collect() }
    };
    let programs = named(&|product| product.is_program);
    let shared = named(&|product| !product.is_program && base_name(&product.path.text).contains(".so"));
    // Those have taken in the static libraries.
    let libraries = if programs.is_empty() && shared.is_empty() { named(&|_| true) } else { shared };
    for (key, products, ending) in [("install.bin", &programs, ""), ("install.lib", &libraries, "*")] {
        let paths = products.iter().filter_map(|product| {
            Some(any_build_type(&relative(folder_of(product)?, &product.path.text), system) + ending)
        });
        entry.set_list(
            key,
            paths,
            format!("it has no rule for a prefix; {}", origins(products.iter().map(|product| &product.path.place))),
        );
    }
    match (programs.is_empty(), libraries.is_empty()) {
        (true, true) => {
            entry.miss("it has no install rule, and what it builds was not found; list that under `install`.")
        }
        (true, false) => entry.miss("list its headers in `install.include`."),
        (false, _) => {}
    }
}

/// CMake's is Release in Nix, and RelWithDebInfo on Gentoo.
fn any_build_type(path: &str, system: BuildSystem) -> String {
    let spellings = ["Release", "release", "RELEASE"].into_iter().filter(|_| system == BuildSystem::Cmake);
    spellings.fold(path.into(), |path, word| path.replace(&format!("{word}/"), &format!("{}*/", &word[..3])))
}
