//! A function over plain numbers and booleans, which needs no body of its own.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;

use super::optional;
use crate::model::{Claim, Delivery, Function, Operand, Primitive, Receiver, Role};
use crate::types::{self, at, outside};

const MAX_NUMBERS: usize = 4;

/// The descriptor of a type whose every value a float holds exactly.
pub fn lua_type(ty: &Type) -> Option<TokenStream> {
    match types::text(ty).as_str() {
        "f64" | "f32" => Some(quote!(__private::Type::Number)),
        "i8" | "i16" | "i32" | "u8" | "u16" | "u32" => Some(quote!(__private::Type::Integer)),
        "bool" => Some(quote!(__private::Type::Boolean)),
        _ => None,
    }
}

/// Whether it gives one such value, or none.
pub fn gives_number(function: &Function) -> bool {
    matches!(function.delivery, Delivery::Plain | Delivery::Property)
        && (lua_type(&function.result).is_some() || types::is_unit(&function.result))
}

/// The function's `Code`, if it is such a function.
pub fn code(function: &Function) -> Option<TokenStream> {
    let fits = gives_number(function)
        && !function.is_async
        && function.parameters.len() <= MAX_NUMBERS
        && function.parameters.iter().all(|parameter| parameter.default.is_none() && lua_type(&parameter.ty).is_some());
    if !fits || function.role == Role::Constructor {
        return None;
    }
    let (callee, places) = (outside(&function.callee), 0..function.parameters.len());
    let call = |this: TokenStream| {
        quote! {
            let __result = #callee(#this #(__private::Number::from_number(__numbers[#places])?),*);
            ::core::option::Option::Some(__private::Number::to_number(__result))
        }
    };
    let (run, mode) = match &function.receiver {
        None => (call(quote!()), None),
        Some((form, class)) => {
            // This is the check that the receiver is the block's class.
            let (span, class, call) = (at(class), outside(class), call(quote!(__this,)));
            let checked = quote_spanned!(span=> <#class as __private::Receiver<__Self>>::CHECKED);
            let (this, with, mode) = match form {
                Receiver::Shared => (quote!(&#class), quote!(with_shared_owner), quote!(Read)),
                Receiver::Exclusive => (quote!(&mut #class), quote!(with_owner), quote!(Write)),
                _ => return None,
            };
            let run = quote! {
                let () = #checked;
                let __run = |__this: #this| { #call };
                unsafe { __private::#with(__owner, __run) }
            };
            (run, Some(quote!(__private::Mode::#mode)))
        }
    };
    let (parameters, result) = (function.parameters.iter().map(|parameter| &parameter.ty), &function.result);
    let (mode, is_closed) = (optional(mode), is_closed(function));
    Some(quote!(__private::Code::Numeric(__private::Numeric::new(
        |__owner, __a, __b, __c, __d| {
            let __numbers = [__a, __b, __c, __d];
            #run
        },
        #mode,
        const { &[#(<#parameters as __private::Number>::SCALAR.unwrap()),*] },
        <#result as __private::Number>::SCALAR,
        #is_closed,
    ))))
}

/// A function that says whether this one is sure not to reach Lua.
fn is_closed(function: &Function) -> TokenStream {
    let Some(claims) = function.closed_if.as_ref().filter(|_| !function.is_const) else {
        let is_const = function.is_const;
        return quote!(|| #is_const);
    };
    let class = function.receiver.as_ref().map(|(_, class)| outside(class)).to_token_stream();
    let mut tests: Vec<_> = claims.iter().map(|claim| test(claim, &class)).collect();
    tests.sort_by_cached_key(TokenStream::to_string);
    tests.dedup_by_key(|test| test.to_string());
    quote!(|| __private::all_hold!(#(#tests),*))
}

fn test(claim: &Claim, class: &TokenStream) -> TokenStream {
    let claimed = match claim.is {
        Primitive::Any => quote!(Any),
        Primitive::Float => quote!(Float),
        Primitive::Integer => quote!(Integer),
    };
    let is = |probe: TokenStream| quote!(__private::Probe::is(&#probe, __private::Primitive::#claimed));
    let field =
        |way: &[syn::Member]| quote!(__private::Probe::of_field(|__this: &#class| &raw const (*__this) #(.#way)*));
    match &claim.operand {
        Operand::Type(ty) => is(quote!(__private::Probe::<#ty>(::core::marker::PhantomData))),
        Operand::Constant(path) => {
            let path = types::at_one_span(path);
            is(quote!(__private::Probe::of_constant(|__look| __look(&#path))))
        }
        Operand::Field(way) => {
            let (outer, last) = ((0..way.len()).map(|length| field(&way[..length])), is(field(way)));
            // Through a reference, no method of a trait of the user's comes before the inherent one.
            quote!(#((&#outer).has_only_own_fields() &&)* #last)
        }
    }
}
