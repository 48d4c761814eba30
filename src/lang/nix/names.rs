//! Names that Nix will not find. It says so for some when it reads the file, and for the rest only when it needs them.

use std::path::Path;

use foldhash::HashMap;
use rnix::{
    SyntaxKind::{self, *},
    SyntaxNode,
    ast::{self, Param},
};
use rowan::ast::AstNode;

use super::{imports::file_at, scope::is_scope, tokens::Tokens, value::Env};
use crate::{
    facts::Facts,
    lang::{FileKind, Place, Reader},
};

/// What every file has. So does each name that starts with `__`.
const GLOBALS: &str = "abort baseNameOf break builtins derivation derivationStrict dirOf false fetchGit fetchMercurial \
                       fetchTarball fetchTree fromTOML import isNull map null placeholder removeAttrs scopedImport throw \
                       toString true";

#[derive(Debug)]
pub struct Undefined {
    pub name: String,
    pub place: Place,
    pub lack: Lack,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lack {
    /// No `let`, argument or `with` brings it.
    Unbound,
    /// It is taken from the top of nixpkgs, and is a member of `cudaPackages`.
    InCudaSet,
    /// It is meant as the outer one, but means the binding that it defines.
    Itself,
    /// It is passed to the file at this path, which has no such argument.
    NotTaken(String),
}

/// How many scopes around the current node bind each name.
#[derive(Default)]
struct Scopes {
    bound: HashMap<String, usize>,
    unbound: Vec<SyntaxNode>,
}

/// Those that are about CUDA. Any linter of Nix finds the others.
pub(super) fn unbound(root: &SyntaxNode, env: &Env, facts: &Facts) -> Vec<Undefined> {
    let is_cudas = |node: &SyntaxNode| facts.is_cudas_name(&node.to_string());
    let attribute = |ident: &SyntaxNode| ident.ancestors().find(|own| own.kind() == NODE_ATTRPATH_VALUE)?.first_child();
    let mut scopes = Scopes::default();
    scopes.visit_with(GLOBALS.split(' ').map(str::to_owned).collect(), root);
    let idents =
        scopes.unbound.iter().filter(|ident| is_cudas(ident) || attribute(ident).as_ref().is_some_and(is_cudas));
    idents.map(|ident| Undefined::new(ident, env, Lack::Unbound)).collect()
}

impl Undefined {
    pub(super) fn new(ident: &SyntaxNode, env: &Env, lack: Lack) -> Self {
        Self { name: ident.to_string(), place: env.place(ident.text_range()), lack }
    }
}

impl Scopes {
    fn visit(&mut self, node: &SyntaxNode) {
        match node.kind() {
            NODE_IDENT => self.look_up(node),
            // In its body any name may come from the set.
            NODE_WITH => node.first_child().iter().for_each(|set| self.visit(set)),
            NODE_LEGACY_LET | NODE_IDENT_PARAM | NODE_PAT_BIND => {}
            NODE_LAMBDA => self.visit_with(parameters(node), node),
            NODE_LET_IN | NODE_ATTR_SET if is_scope(node) => {
                // `inherit name;` looks outside the scope that it adds to.
                children(node, NODE_INHERIT).filter(|own| !has_source(own)).for_each(|own| self.visit(&own));
                self.visit_with(definitions(node), node);
            }
            NODE_PAT_ENTRY => node.children().skip(1).for_each(|default| self.visit(&default)),
            NODE_INHERIT if !has_source(node) => children(node, NODE_IDENT).for_each(|name| self.look_up(&name)),
            NODE_ATTRPATH | NODE_INHERIT => {
                node.children().filter(|own| own.kind() != NODE_IDENT).for_each(|computed| self.visit(&computed));
            }
            _ => node.children().for_each(|child| self.visit(&child)),
        }
    }

    fn visit_with(&mut self, names: Vec<String>, node: &SyntaxNode) {
        names.iter().for_each(|name| *self.bound.entry(name.clone()).or_default() += 1);
        node.children().for_each(|child| self.visit(&child));
        names.into_iter().for_each(|name| *self.bound.entry(name).or_insert(1) -= 1);
    }

    fn look_up(&mut self, ident: &SyntaxNode) {
        let Some(token) = ident.first_token() else { return };
        if token.text().starts_with("__") || self.bound.get(token.text()).is_some_and(|&scopes| scopes > 0) {
            return;
        }
        // One mention of each is enough.
        *self.bound.entry(token.text().into()).or_default() += 1;
        self.unbound.push(ident.clone());
    }
}

fn children(node: &SyntaxNode, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> {
    node.children().filter(move |child| child.kind() == kind)
}

fn has_source(inherit: &SyntaxNode) -> bool {
    children(inherit, NODE_INHERIT_FROM).next().is_some()
}

fn parameters(lambda: &SyntaxNode) -> Vec<String> {
    let Some(parameter) = lambda.first_child() else { return Vec::new() };
    let holders = if parameter.kind() == NODE_PATTERN { parameter.children().collect() } else { vec![parameter] };
    holders.iter().filter_map(SyntaxNode::first_child).map(|name| name.to_string()).collect()
}

fn definitions(scope: &SyntaxNode) -> Vec<String> {
    let assigned = children(scope, NODE_ATTRPATH_VALUE).filter_map(|entry| entry.first_child()?.first_child());
    let inherited = children(scope, NODE_INHERIT).flat_map(|entry| entry.children());
    let names = assigned.chain(inherited.filter(|own| own.kind() != NODE_INHERIT_FROM));
    names.map(|name| name.to_string().trim_matches(['"', '$', '{', '}']).to_owned()).collect()
}

/// Whether `ident` is `pkgs.name`, or stands under `with pkgs;` and no other `with`. The caller sees to other bindings.
pub(super) fn is_from_top_level(ident: &SyntaxNode) -> bool {
    let is_top = |node: Option<SyntaxNode>| node.is_some_and(|node| node.text() == "pkgs" || is_overlaid_top(&node));
    let Some(parent) = ident.parent() else { return false };
    match parent.kind() {
        NODE_ATTRPATH => parent.parent().and_then(ast::Select::cast).is_some_and(|select| {
            let is_first = parent.first_child().as_ref() == Some(ident);
            is_first && select.default_expr().is_none() && is_top(select.syntax().first_child())
        }),
        NODE_INHERIT => is_top(children(&parent, NODE_INHERIT_FROM).next().and_then(|from| from.first_child())),
        NODE_PAT_ENTRY | NODE_IDENT_PARAM | NODE_PAT_BIND => false,
        _ => {
            let mut namespaces = ident.ancestors().filter(|own| own.kind() == NODE_WITH).map(|own| own.first_child());
            namespaces.next().is_some_and(is_top) && namespaces.all(is_top)
        }
    }
}

/// Whether `set` is an argument of an overlay of nixpkgs itself. One of `cudaPackages` has the same form.
fn is_overlaid_top(set: &SyntaxNode) -> bool {
    let binds = |node: &SyntaxNode| node.kind() == NODE_LAMBDA && parameters(node).contains(&set.to_string());
    let Some(function) = set.ancestors().find(binds).filter(|_| set.kind() == NODE_IDENT) else { return false };
    let outside = function.ancestors().find(|node| !matches!(node.kind(), NODE_LAMBDA | NODE_PAREN | NODE_LIST));
    let name = outside.filter(|node| node.kind() == NODE_ATTRPATH_VALUE).and_then(|entry| entry.first_child());
    matches!(set.to_string().as_str(), "final" | "prev" | "self" | "super")
        && name.is_some_and(|name| name.children().any(|part| part.text() == "overlays"))
}

/// Whether `ident` is the `a` of `let a = a.b;` or of `let a = [ a.b ];`, which can have no value.
pub(super) fn is_taken_from_itself(ident: &SyntaxNode) -> bool {
    let Some(select) = ident.parent().filter(|own| own.kind() == NODE_SELECT) else { return false };
    let mut node = select;
    while let Some(parent) = node.parent() {
        let is_first = parent.first_child().as_ref() == Some(&node);
        match parent.kind() {
            NODE_LIST | NODE_PAREN => {}
            NODE_APPLY if is_first => {}
            NODE_WITH | NODE_IF_ELSE if !is_first => {}
            NODE_ATTRPATH_VALUE if !is_first => {
                let is_its_name = parent.first_child().is_some_and(|name| name.text() == ident.text());
                return is_its_name && parent.parent().is_some_and(|scope| is_scope(&scope));
            }
            _ => return false,
        }
        node = parent;
    }
    false
}

/// Whether `ident` is the `a` of `final: prev: { a.b = c; }`.
pub(super) fn starts_path_in_overlay(ident: &SyntaxNode) -> bool {
    let is_first = ident.prev_sibling().is_none() && ident.next_sibling().is_some();
    let mut above = ident.ancestors().skip(1).filter(|node| node.kind() != NODE_PAREN);
    let is_in_set = [NODE_ATTRPATH, NODE_ATTRPATH_VALUE, NODE_ATTR_SET]
        .into_iter()
        .all(|kind| above.next().is_some_and(|node| node.kind() == kind));
    let function =
        above.find(|node| !matches!(node.kind(), NODE_LET_IN | NODE_WITH)).filter(|node| node.kind() == NODE_LAMBDA);
    let takes_previous =
        |own: SyntaxNode| parameters(&own).iter().any(|name| matches!(name.trim_start_matches('_'), "prev" | "super"));
    is_first && is_in_set && function.is_some_and(takes_previous)
}

/// The `b` of `ident.b`.
pub(super) fn member_after(ident: &SyntaxNode) -> Option<ast::Ident> {
    let next = ident.next_sibling()?;
    ast::Ident::cast(if next.kind() == NODE_ATTRPATH { next.first_child()? } else { next })
}

/// The file that `ident` is passed to by `import` or `callPackage`, as it is written, if that refuses such an argument.
pub(super) fn refusing_file(ident: &SyntaxNode, path: &Path, reader: &Reader) -> Option<String> {
    let written = called_file(ident)?;
    let file = reader.source(&file_at(path, &written), FileKind::Nix).file.ok()?;
    Tokens::read(&file.text, |_| false).ok()?;
    let lambda = super::parse(&file).ok()?.first_child().and_then(ast::Lambda::cast)?;
    let Param::Pattern(pattern) = lambda.param()? else { return None };
    let takes_it = pattern.ellipsis_token().is_some() || parameters(lambda.syntax()).contains(&ident.to_string());
    (!takes_it).then_some(written)
}

fn called_file(ident: &SyntaxNode) -> Option<String> {
    let parent = ident.parent()?;
    let entry = match parent.kind() {
        NODE_INHERIT => parent,
        NODE_ATTRPATH if parent.first_child().as_ref() == Some(ident) => parent.parent()?,
        _ => return None,
    };
    let set = entry.parent().filter(|set| set.kind() == NODE_ATTR_SET)?;
    let call = set.parent().and_then(ast::Apply::cast)?.lambda()?;
    let ast::Expr::Apply(call) = call else { return None };
    let (function, ast::Expr::PathRel(file)) = (call.lambda()?.syntax().last_token()?, call.argument()?) else {
        return None;
    };
    matches!(function.text(), "import" | "callPackage").then(|| file.to_string())
}
