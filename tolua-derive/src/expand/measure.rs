//! Lists a type's fields for measuring the memory that it owns.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Expr, Type};

use super::trace;
use crate::model::{Body, Declaration, Field};
use crate::types::{self, at};

/// What is taken to be a container of its first argument. A namesake is then measured as any other type is.
const LISTS: &[&str] = &[
    "Arc",
    "BTreeSet",
    "BinaryHeap",
    "Box",
    "FxHashSet",
    "HashSet",
    "LinkedList",
    "Mutex",
    "Option",
    "Rc",
    "RefCell",
    "RwLock",
    "Vec",
    "VecDeque",
];
const MAPS: &[&str] = &["BTreeMap", "FxHashMap", "HashMap"];

/// The plan by which a class is measured. A `remote` one is another crate's type, so its plan must be this crate's.
pub fn class_plan(is_remote: bool) -> TokenStream {
    if is_remote { quote!(__Self) } else { quote!(__private::heap::Whole) }
}

/// The `impl Measure` of a type that derives `LuaClass`.
pub fn declaration(declaration: &Declaration, input: &DeriveInput) -> TokenStream {
    let size = declaration.external_size.as_ref().map(|size| external_size(size, &types::outside(size)));
    let items = match (&declaration.remote, &declaration.body) {
        (None, _) => items(input, size.as_ref()),
        (Some(_), Body::Class(class)) => remote_items(&class.fields, size.as_ref()),
        (Some(_), _) => return quote!(),
    };
    let plan = class_plan(declaration.remote.is_some());
    quote!(#[automatically_derived] impl __private::heap::Measure<#plan> for __Class { #items })
}

/// The items of an `impl Measure`. `external_size` is the value of that option.
pub fn items(input: &DeriveInput, external_size: Option<&TokenStream>) -> TokenStream {
    let measure = |name: &syn::Ident, ty: &Type| {
        let plan = plan(ty);
        quote!(__meter.field(#name, #plan);)
    };
    let (types, visits) = trace::visits(input, may_own, measure);
    assemble(&types, &visits, external_size)
}

/// The same for a `remote` class, of which only the fields that its mirror exposes are known.
fn remote_items(fields: &[Field], external_size: Option<&TokenStream>) -> TokenStream {
    let (types, members): (Vec<_>, Vec<_>) =
        fields.iter().filter(|field| may_own(&field.ty)).map(|field| (&field.ty, &field.member)).unzip();
    let visits = quote!(#(__meter.field(&self.#members, __private::heap::planner_for(&self.#members).plan(()));)*);
    assemble(&types, &visits, external_size)
}

/// Adds the type's own figure to `__meter`.
pub fn external_size(written: &Expr, expression: &TokenStream) -> TokenStream {
    let (meter, this) = (quote!(__meter), quote!(self));
    quote_spanned!(at(written)=> #meter.external(#this, #expression);)
}

fn assemble(types: &[&Type], visits: &TokenStream, external_size: Option<&TokenStream>) -> TokenStream {
    let owns = match external_size {
        Some(_) => quote!(true),
        None if types.is_empty() => return quote!(),
        None => quote!({ use __private::heap::Guess as _; #(__private::heap::Owns::<#types>::HEAP)||* }),
    };
    quote! {
        const OWNS_HEAP: ::core::primitive::bool = #owns;

        #[allow(irrefutable_let_patterns)]
        fn measure(&self, __meter: &mut __private::heap::Meter<'_>) {
            #visits
            #external_size
        }
    }
}

fn may_own(ty: &Type) -> bool {
    !types::is_scalar(ty) || types::is_named(ty, &["String"])
}

/// An expression for the best plan. A container gets one for each argument, so that it is measured as far as it can be
/// when some type inside it cannot.
fn plan(ty: &Type) -> TokenStream {
    let arguments = |count| types::last_segment(ty).into_iter().flat_map(types::type_arguments).take(count).collect();
    let parts: Vec<&Type> = match types::bare(ty) {
        Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => vec![elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        _ if types::is_named(ty, LISTS) => arguments(1),
        _ if types::is_named(ty, MAPS) => arguments(2),
        _ => Vec::new(),
    };
    if parts.iter().all(|part| types::is_scalar(part)) {
        return quote!(__private::heap::Planner::<#ty, (), 1>::NEW.plan(()));
    }
    let plans = parts.iter().map(|part| plan(part));
    quote!(__private::heap::Planner::<#ty, (#(__private::heap::Exactly<#parts>,)*), 0>::NEW.plan((#(#plans,)*)))
}
