//! Lists a type's fields for the cycle collector. A field whose type it cannot look into is passed over.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields};

use super::enclosed;

/// The items of an `impl Trace`.
pub fn items(input: &DeriveInput) -> TokenStream {
    let is_packed = |attribute: &syn::Attribute| {
        attribute.path().is_ident("repr") && crate::types::text(attribute).contains("packed")
    };
    let shapes: Vec<(TokenStream, &Fields)> = match &input.data {
        // A packed struct's fields cannot be borrowed.
        Data::Struct(data) if !input.attrs.iter().any(is_packed) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields)).collect()
        }
        _ => Vec::new(),
    };
    let (mut all_forms, mut visits) = (Vec::new(), Vec::new());
    for (path, fields) in shapes {
        let candidates = fields.members().zip(fields).filter(|(_, field)| !crate::types::is_scalar(&field.ty));
        let (members, forms): (Vec<_>, Vec<_>) = candidates
            .map(|(member, syn::Field { ty, .. })| (member, quote!(__private::Route::<#ty, _>::TRACE)))
            .unzip();
        let names: Vec<_> = (0..members.len()).map(|place| format_ident!("__field{place}")).collect();
        if !members.is_empty() {
            visits
                .push(quote!(if let #path { #(#members: #names,)* .. } = self { #(__tracer.field(#names, #forms);)* }));
        }
        all_forms.extend(forms);
    }
    if visits.is_empty() {
        return quote!();
    }
    quote! {
        fn may_hold(__depth: ::core::primitive::u8) -> ::core::primitive::bool {
            #(#all_forms.is_some_and(|__form| __form.may_hold(__depth)))||*
        }

        #[allow(irrefutable_let_patterns)]
        fn trace(&self, __tracer: &mut __private::Tracer<'_>) {
            #(#visits)*
        }
    }
}

/// `#[derive(LuaTrace)]`.
pub fn alone(input: &DeriveInput, runtime: &TokenStream) -> TokenStream {
    let (ident, items, (generics, arguments, bounds)) = (&input.ident, items(input), input.generics.split_for_impl());
    enclosed(
        runtime,
        None,
        &quote!(#[automatically_derived] unsafe impl #generics __private::Trace for #ident #arguments #bounds { #items }),
    )
}
