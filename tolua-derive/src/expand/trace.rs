//! Lists a type's fields for the cycle collector. A field whose type it cannot look into is passed over.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Expr, Fields, Ident, Type};

use super::{enclosed, measure};

/// The types of the fields that pass `test`, and statements that `visit` a reference to each such field of `self`.
pub fn visits(
    input: &DeriveInput,
    test: impl Fn(&Type) -> bool,
    visit: impl Fn(&Ident, &Type) -> TokenStream,
) -> (Vec<&Type>, TokenStream) {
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
    let (mut all_types, mut statements) = (Vec::new(), TokenStream::new());
    for (path, fields) in shapes {
        let (members, types): (Vec<_>, Vec<_>) =
            fields.members().zip(fields.iter().map(|field| &field.ty)).filter(|(_, ty)| test(ty)).unzip();
        let names: Vec<_> = (0..members.len()).map(|place| format_ident!("__field{place}")).collect();
        if !members.is_empty() {
            let visits = names.iter().zip(&types).map(|(name, ty)| visit(name, ty));
            statements.extend(quote!(if let #path { #(#members: #names,)* .. } = self { #(#visits)* }));
        }
        all_types.extend(types);
    }
    (all_types, statements)
}

/// The items of an `impl Trace`.
pub fn items(input: &DeriveInput) -> TokenStream {
    let form = |ty: &Type| quote!(__private::Route::<#ty, _>::TRACE);
    let trace = |name: &Ident, ty: &Type| {
        let form = form(ty);
        quote!(__tracer.field(#name, #form);)
    };
    let (types, visits) = visits(input, |ty| !crate::types::is_scalar(ty), trace);
    if types.is_empty() {
        return quote!();
    }
    let forms = types.into_iter().map(form);
    quote! {
        fn may_hold(__depth: ::core::primitive::u8) -> ::core::primitive::bool {
            #(#forms.is_some_and(|__form| __form.may_hold(__depth)))||*
        }

        #[allow(irrefutable_let_patterns)]
        fn trace(&self, __tracer: &mut __private::Tracer<'_>) {
            #visits
        }
    }
}

/// `#[derive(LuaTrace)]`.
pub fn alone(input: &DeriveInput, runtime: &TokenStream, external_size: Option<&Expr>) -> TokenStream {
    let (ident, traced, (generics, arguments, bounds)) = (&input.ident, items(input), input.generics.split_for_impl());
    let measured =
        measure::items(input, external_size.map(|size| measure::external_size(size, &quote!(#size))).as_ref());
    let impls = quote! {
        #[automatically_derived]
        unsafe impl #generics __private::Trace for #ident #arguments #bounds { #traced }

        #[automatically_derived]
        impl #generics __private::heap::Measure<__private::heap::Whole> for #ident #arguments #bounds { #measured }
    };
    enclosed(runtime, None, &impls)
}
