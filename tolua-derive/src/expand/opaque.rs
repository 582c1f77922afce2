//! Lets a public trait's opaque results, a future or an `impl Trait`, name types that may be private.
//!
//! The compiler refuses those there, but not as the default of a type parameter, so the trait gets one for each.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{AssocType, ReturnType, Signature, Type, parse_quote};

use crate::types;

/// The signature, with each such type replaced by a new one of the trait's `parameters`.
pub fn hoist(signature: &TokenStream, conditions: &TokenStream, parameters: &mut Vec<TokenStream>) -> TokenStream {
    let Ok(mut signature) = syn::parse2::<Signature>(signature.clone()) else { return signature.clone() };
    let is_generic = signature.generics.type_params().count() + signature.generics.const_params().count() > 0;
    if let (ReturnType::Type(_, result), false) = (&mut signature.output, is_generic) {
        let mut hoister = Hoister { conditions, parameters };
        if signature.asyncness.is_some() {
            hoister.replace(result);
        }
        hoister.visit_type_mut(result);
    }
    quote!(#signature)
}

struct Hoister<'a> {
    conditions: &'a TokenStream,
    parameters: &'a mut Vec<TokenStream>,
}

impl Hoister<'_> {
    fn replace(&mut self, ty: &mut Type) {
        if !types::may_borrow(ty) {
            let (conditions, name) = (self.conditions, format_ident!("__Output{}", self.parameters.len()));
            self.parameters.push(quote!(#conditions #name = #ty));
            *ty = parse_quote!(#name);
        }
    }
}

impl VisitMut for Hoister<'_> {
    fn visit_assoc_type_mut(&mut self, binding: &mut AssocType) {
        self.replace(&mut binding.ty);
    }
}
