//! Lets a public trait's opaque results, a future or an `impl Trait`, name types that may be private.
//!
//! The compiler refuses those there, but not as the default of a type parameter, so the trait gets one for each.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, PathSegment, ReturnType, Signature, Type, TypeReference, parse_quote};

use crate::types;

/// The signature, with each such type replaced by a new one of the trait's `parameters`.
pub fn hoist(signature: &TokenStream, conditions: &TokenStream, parameters: &mut Vec<TokenStream>) -> TokenStream {
    let Ok(mut signature) = syn::parse2::<Signature>(signature.clone()) else { return signature.clone() };
    let is_generic = signature.generics.type_params().count() + signature.generics.const_params().count() > 0;
    if let (ReturnType::Type(_, result), false) = (&mut signature.output, is_generic)
        && (signature.asyncness.is_some() || types::find(result, |ty| matches!(ty, Type::ImplTrait(_))).is_some())
    {
        Hoister { conditions, parameters }.visit_type_mut(result);
    }
    quote!(#signature)
}

struct Hoister<'a> {
    conditions: &'a TokenStream,
    parameters: &'a mut Vec<TokenStream>,
}

impl Hoister<'_> {
    /// A default can have no lifetime, so of a type that may borrow only the parts are replaced.
    fn replace(&mut self, ty: &mut Type, bounds: &TokenStream) {
        if types::may_borrow(ty) {
            visit_mut::visit_type_mut(self, ty);
        } else {
            let (conditions, name) = (self.conditions, format_ident!("__Output{}", self.parameters.len()));
            self.parameters.push(quote!(#conditions #name: #bounds = #ty));
            *ty = parse_quote!(#name);
        }
    }
}

impl VisitMut for Hoister<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        self.replace(ty, &quote!('static));
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        self.replace(&mut reference.elem, &quote!(?::core::marker::Sized + 'static));
    }

    /// Other types and traits may require of their arguments what a parameter lacks.
    fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
        let takes_anything = ["Box", "LuaResult", "Option", "Result", "Vec"].iter().any(|name| segment.ident == name);
        let PathArguments::AngleBracketed(list) = &mut segment.arguments else { return };
        for argument in &mut list.args {
            match argument {
                GenericArgument::AssocType(it) => self.replace(&mut it.ty, &quote!(?::core::marker::Sized + 'static)),
                GenericArgument::Type(ty) if takes_anything => self.visit_type_mut(ty),
                _ => {}
            }
        }
    }
}
