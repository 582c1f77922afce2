//! What can be told about a type from how it is written.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{AssocType, GenericArgument, Lifetime, PathArguments, PathSegment, Type, TypeParamBound};

/// What `Self` is called outside its `impl`.
pub const SELF_ALIAS: &str = "__Self";

/// The type without the invisible groups and parentheses that a macro may have put round it.
pub fn bare(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

pub fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare(ty) { path.path.segments.last() } else { None }
}

pub fn is_named(ty: &Type, names: &[&str]) -> bool {
    last_segment(ty).is_some_and(|segment| names.iter().any(|name| segment.ident == name))
}

pub fn arguments(segment: &PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let arguments =
        if let PathArguments::AngleBracketed(angled) = &segment.arguments { Some(&angled.args) } else { None };
    arguments.into_iter().flatten()
}

pub fn type_arguments(segment: &PathSegment) -> impl Iterator<Item = &Type> {
    arguments(segment).filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

pub fn first_argument(segment: &PathSegment) -> Option<&Type> {
    type_arguments(segment).next()
}

/// The `T` of `Wrapper<T, ...>`, for a wrapper with one of these names.
pub fn inside<'a>(ty: &'a Type, names: &[&str]) -> Option<&'a Type> {
    first_argument(last_segment(ty).filter(|_| is_named(ty, names))?)
}

/// The type without any `Result`, `Option` and `Box` round it.
pub fn payload(ty: &Type) -> &Type {
    success(ty).or_else(|| inside(ty, &["Option", "Box"])).map_or(bare(ty), payload)
}

/// The class that a constructor with this result makes, held by a handle or not.
pub fn made(result: &Type) -> &Type {
    inside(payload(result), &["Obj"]).unwrap_or(payload(result))
}

/// The type without one `&` or `&mut`.
pub fn referent(ty: &Type) -> &Type {
    if let Type::Reference(reference) = bare(ty) { bare(&reference.elem) } else { bare(ty) }
}

pub fn is_unit(ty: &Type) -> bool {
    matches!(bare(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

pub fn is_mutable_reference(ty: &Type) -> bool {
    matches!(bare(ty), Type::Reference(reference) if reference.mutability.is_some())
}

pub fn is_static_reference(ty: &Type) -> bool {
    matches!(bare(ty), Type::Reference(it) if it.lifetime.as_ref().is_some_and(|it| it.ident == "static"))
}

pub const HANDLES: &[&str] = &["Obj", "ConstObj", "WeakObj"];
pub const INTEGERS: &[&str] = &["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
pub const FLOATS: &[&str] = &["f32", "f64"];
pub const STRINGS: &[&str] = &["str", "String"];

pub fn is_scalar(ty: &Type) -> bool {
    [INTEGERS, FLOATS, STRINGS, &["bool", "char"]].iter().any(|names| is_named(ty, names))
}

pub fn text(tokens: &impl ToTokens) -> String {
    let spaced = tokens.to_token_stream().to_string().replace(SELF_ALIAS, "Self");
    [(" :: ", "::"), (" < ", "<"), (" >", ">"), ("& ", "&"), (" ,", ","), ("- ", "-")]
        .iter()
        .fold(spaced, |text, (from, to)| text.replace(from, to))
}

/// The bounds of `impl A + B` or `dyn A + B`.
pub fn bounds(ty: &Type) -> impl Iterator<Item = &TypeParamBound> {
    let bounds = match bare(ty) {
        Type::ImplTrait(opaque) => Some(&opaque.bounds),
        Type::TraitObject(object) => Some(&object.bounds),
        _ => None,
    };
    bounds.into_iter().flatten()
}

pub fn bound_segments(ty: &Type) -> impl Iterator<Item = &PathSegment> {
    bounds(ty)
        .filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None })
}

/// The `T` of `impl Iterator<Item = T>` and its relatives, boxed or not.
pub fn iterator_item(ty: &Type) -> Option<&Type> {
    let iterators = bound_segments(inside(ty, &["Box"]).unwrap_or(ty))
        .filter(|bound| bound.ident.to_string().ends_with("Iterator"));
    iterators.flat_map(arguments).find_map(|argument| match argument {
        GenericArgument::AssocType(AssocType { ident, ty, .. }) if ident == "Item" => Some(ty),
        _ => None,
    })
}

/// The first type, going inwards from `ty` itself, that passes `test`.
pub fn find(ty: &Type, test: impl Fn(&Type) -> bool) -> Option<Type> {
    struct Finder<F>(F, Option<Type>);
    impl<F: Fn(&Type) -> bool> VisitMut for Finder<F> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match self.1 {
                None if (self.0)(ty) => self.1 = Some(ty.clone()),
                None => visit_mut::visit_type_mut(self, ty),
                Some(_) => {}
            }
        }
    }
    let mut finder = Finder(test, None);
    finder.visit_type_mut(&mut ty.clone());
    finder.1
}

/// The result without any `use<..>`, which in a trait would have to name parameters that the user never wrote.
pub fn without_captures(output: &syn::ReturnType) -> syn::ReturnType {
    struct Remover;
    impl VisitMut for Remover {
        fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
            let bounds = std::mem::take(&mut opaque.bounds).into_iter();
            opaque.bounds = bounds.filter(|bound| !matches!(bound, syn::TypeParamBound::PreciseCapture(_))).collect();
        }
    }
    let mut output = output.clone();
    Remover.visit_return_type_mut(&mut output);
    output
}

/// The type without its callbacks' arguments, which travel the other way: from Rust to the script.
pub fn without_callback_arguments(ty: &Type) -> Type {
    struct Remover;
    impl VisitMut for Remover {
        fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
            if segment.ident == "Callback"
                && let PathArguments::AngleBracketed(list) = &mut segment.arguments
                && let Some(arguments) = list.args.first_mut()
            {
                *arguments = syn::parse_quote!(());
            }
            visit_mut::visit_path_segment_mut(self, segment);
        }
    }
    let mut ty = ty.clone();
    Remover.visit_type_mut(&mut ty);
    ty
}

/// Whether a value of the type may borrow from the function's arguments.
pub fn may_borrow(ty: &Type) -> bool {
    let has_lifetime = |ty: &Type| {
        last_segment(ty).is_some_and(|it| arguments(it).any(|it| matches!(it, GenericArgument::Lifetime(_))))
    };
    find(ty, |ty| {
        matches!(ty, Type::Reference(_) | Type::ImplTrait(_) | Type::TraitObject(_))
            || has_lifetime(ty)
            || is_named(ty, &["Cow"])
    })
    .is_some()
}

/// Makes the type nameable outside its function: its named lifetimes are left to inference.
pub fn erase_lifetimes(ty: &mut Type) {
    struct Eraser;
    impl VisitMut for Eraser {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident != "static" {
                *lifetime = Lifetime::new("'_", lifetime.apostrophe);
            }
        }
    }
    Eraser.visit_type_mut(ty);
}

/// Puts a trait impl's associated types in place of `Self::Name`.
pub fn resolve_associated(ty: &mut Type, associated: &[(Ident, Type)]) {
    struct Resolver<'a>(&'a [(Ident, Type)]);
    impl VisitMut for Resolver<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match self.0.iter().find(|(name, _)| text(ty) == format!("Self::{name}")) {
                Some((_, meaning)) => *ty = meaning.clone(),
                None => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    Resolver(associated).visit_type_mut(ty);
}

pub fn self_alias() -> Ident {
    Ident::new(SELF_ALIAS, Span::call_site())
}

/// The tokens, with each one that is not a group put through `change`.
pub fn map_tokens(tokens: &impl ToTokens, change: &impl Fn(TokenTree) -> TokenStream) -> TokenStream {
    let each = |token| match token {
        TokenTree::Group(group) => {
            let mut changed = Group::new(group.delimiter(), map_tokens(&group.stream(), change));
            changed.set_span(group.span());
            changed.into_token_stream()
        }
        other => change(other),
    };
    tokens.to_token_stream().into_iter().flat_map(each).collect()
}

/// The tokens, for use outside their `impl`.
pub fn outside(tokens: &impl ToTokens) -> TokenStream {
    map_self(tokens, &|span| Ident::new(SELF_ALIAS, span).into_token_stream())
}

/// The same, for where the alias of `Self` is not in scope.
pub fn replace_self(tokens: &impl ToTokens, class: &Type) -> TokenStream {
    map_self(tokens, &|_| class.to_token_stream())
}

fn map_self(tokens: &impl ToTokens, replacement: &dyn Fn(Span) -> TokenStream) -> TokenStream {
    map_tokens(tokens, &|token| match token {
        TokenTree::Ident(ident) if ident == "Self" => replacement(ident.span()),
        other => other.into(),
    })
}

/// A span that points at the user's tokens, while lints still see generated code.
pub fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// The tokens, all at one span. The compiler reports an unmet bound once for each span, and a projection has many.
pub fn at_one_span(ty: &impl ToTokens) -> TokenStream {
    respanned(outside(ty), at(ty))
}

fn respanned(tokens: TokenStream, span: Span) -> TokenStream {
    let each = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respanned(group.stream(), span)).into();
        }
        // `$crate` means nothing without its own span.
        if token.to_string() != "$crate" {
            token.set_span(span);
        }
        token
    };
    tokens.into_iter().map(each).collect()
}

/// Whether `ty` is written as the `impl` block's own type.
pub fn is_class(ty: &Type, class: &Type) -> bool {
    let spelling = |ty| text(bare(ty)).replace("r#", "");
    is_named(ty, &["Self"]) || spelling(ty) == spelling(class)
}

/// What a `Result` has when it is `Ok`.
pub fn success(ty: &Type) -> Option<&Type> {
    inside(ty, &["Result", "LuaResult"])
}

/// Whether it may be a `Result`, under any name, whose error borrows nothing.
pub fn may_own_error(ty: &Type) -> bool {
    let Some(segment) = last_segment(ty) else { return false };
    if success(ty).is_some() {
        let names_lifetime = arguments(segment).any(|it| matches!(it, GenericArgument::Lifetime(_)));
        return !names_lifetime && type_arguments(segment).nth(1).is_none_or(|error| !is_borrowing_error(error));
    }
    let is_known = is_scalar(ty) || is_named(ty, HANDLES) || is_named(ty, &["Self", SELF_ALIAS, "Option", "Vec"]);
    !is_known && !may_borrow(ty)
}

/// A `Box<dyn Error>` borrows only if it says so.
fn is_borrowing_error(ty: &Type) -> bool {
    match inside(ty, &["Box", "Arc"]).map(bare) {
        Some(Type::TraitObject(object)) => {
            object.bounds.iter().any(|it| matches!(it, syn::TypeParamBound::Lifetime(it) if it.ident != "static"))
        }
        _ => may_borrow(ty),
    }
}

/// Whether it is a reference, or an optional one, whose future is as well off with a copy of its own.
pub fn is_copied_for_future(ty: &Type) -> bool {
    let Type::Reference(reference) = bare(inside(ty, &["Option"]).unwrap_or(ty)) else { return false };
    let is_plain =
        matches!(bare(&reference.elem), Type::Slice(_)) || is_named(&reference.elem, &["str", "BStr", "Path"]);
    is_lua(ty) || (is_plain && reference.mutability.is_none() && !may_borrow(&reference.elem))
}

/// Whether it is `&Lua`.
pub fn is_lua(ty: &Type) -> bool {
    matches!(bare(ty), Type::Reference(it) if is_named(&it.elem, &["Lua"]))
}
