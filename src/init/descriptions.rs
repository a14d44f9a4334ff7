//! Finds the OpenAPI descriptions in a project.

use std::path::Path;

use crate::gather::backend::openapi::Description;
use crate::gather::source::tree::Tree;
use crate::util::files;
use crate::util::text::regex;

const CANDIDATES: usize = 20;
const MOST: usize = 3;

/// Their paths from `folder`, the shallowest first. Those of tests and examples are left out.
pub fn find(folder: &Path) -> Vec<String> {
    let Ok(tree) = Tree::at(folder) else { return Vec::new() };
    let names = tree.paths().filter_map(|path| {
        Some(path.strip_prefix(&tree.folder).ok()?.to_str()?.replace('\\', "/"))
    });
    let is_a_candidate = |name: &String| {
        regex!(r"(?i)(open-?api|swagger|\boas\b|\bapi\b|\bspecs?\b).*\.(json|ya?ml)$")
            .is_match(name)
            && !regex!(r"(?i)(^|/)_*(tests?|fixtures?|examples?|samples?)_*/").is_match(name)
    };
    let mut names: Vec<_> = names.filter(is_a_candidate).collect();
    names.sort_by_key(|name| {
        (!regex!(r"(?i)open-?api|swagger").is_match(name), name.matches('/').count(), name.clone())
    });
    // One description is often kept as both JSON and YAML.
    names.dedup_by_key(|name| Path::new(name).with_extension(""));
    let is_one = |name: &String| {
        files::read_text(&tree.folder.join(name))
            .is_ok_and(|text| Description::parse(&text).is_ok())
    };
    names.into_iter().take(CANDIDATES).filter(is_one).take(MOST).collect()
}
