//! `#[cfg_attr(..., lua(...))]` inside an attribute macro's item, where the compiler has not resolved it yet.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Meta, Token, parse_quote};

use crate::options;

/// The predicate of a `cfg_attr` that holds one of our attributes, and the attributes in it.
fn split(attribute: &Attribute) -> Option<(Meta, Vec<Attribute>)> {
    let list = attribute.meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let mut metas = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()?.into_iter();
    let (predicate, inner) = (metas.next()?, metas.map(|meta| parse_quote!(#[#meta])).collect::<Vec<Attribute>>());
    inner.iter().any(options::is_ours).then_some((predicate, inner))
}

/// Something with attributes on itself and perhaps on its parameters.
pub trait Annotated: Clone {
    fn each_list(&mut self, visit: &mut dyn FnMut(&mut Vec<Attribute>));
}

macro_rules! annotated {
    ($($item:ident $(with $signature:ident)?),*) => {$(
        impl Annotated for syn::$item {
            fn each_list(&mut self, visit: &mut dyn FnMut(&mut Vec<Attribute>)) {
                visit(&mut self.attrs);
                $(Lists(visit).visit_signature_mut(&mut self.$signature);)?
            }
        }
    )*};
}

annotated!(ImplItemFn with sig, ItemFn with sig, ImplItemConst, ItemConst, ItemStatic);

struct Lists<'a>(&'a mut dyn FnMut(&mut Vec<Attribute>));

impl VisitMut for Lists<'_> {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        (self.0)(attributes);
    }
}

/// Takes our attributes off the item, and gives a copy with them for each way in which its predicates can turn out.
/// Each copy has a `#[cfg]` for its way.
pub fn take_variants<T: Annotated>(item: &mut T) -> Vec<(T, TokenStream)> {
    let mut variants = vec![(item.clone(), TokenStream::new())];
    let mut predicates: Vec<Meta> = Vec::new();
    item.each_list(&mut |list| {
        predicates.extend(list.iter().filter_map(split).map(|(predicate, _)| predicate));
        list.retain(|attribute| !options::is_ours(attribute));
        for attribute in list {
            if let Some((predicate, inner)) = split(attribute) {
                let others = inner.into_iter().filter(|it| !options::is_ours(it)).map(|it| it.meta);
                *attribute = parse_quote!(#[cfg_attr(#predicate, #(#others),*)]);
            }
        }
    });
    let text = |meta: &Meta| meta.to_token_stream().to_string();
    predicates.sort_by_key(text);
    predicates.dedup_by_key(|predicate| text(predicate));
    for predicate in predicates {
        let decide = |(mut variant, conditions): (T, TokenStream)| {
            let without = (variant.clone(), quote!(#conditions #[cfg(not(#predicate))]));
            variant.each_list(&mut |list| {
                let enabled: Vec<_> =
                    list.iter().filter_map(split).filter(|(it, _)| text(it) == text(&predicate)).collect();
                list.extend(enabled.into_iter().flat_map(|(_, inner)| inner));
            });
            [(variant, quote!(#conditions #[cfg(#predicate)])), without]
        };
        variants = variants.into_iter().flat_map(decide).collect();
    }
    variants
}
