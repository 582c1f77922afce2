//! A second body for a function with a simple signature, which takes only the calls that need no coercion.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::{function, numeric, routes};
use crate::model::{Delivery, Function, Parameter, Receiver, Role};
use crate::types::{self, at, outside};

const MAX_ARGUMENTS: usize = 4;

/// Whether it is a name with no arguments. The runtime drops the short cut if that turns out to be a table or mlua's.
fn is_bare_name(ty: &Type) -> bool {
    types::last_segment(ty).is_some_and(|segment| segment.arguments.is_none())
}

fn is_simple_parameter(Parameter { ty, default, .. }: &Parameter) -> bool {
    default.is_none() && is_bare_name(types::referent(types::inside(ty, &["Option"]).unwrap_or(ty)))
}

/// A reference to a class is left out, since it may be to `self` or to an argument.
fn is_simple_result(ty: &Type) -> bool {
    let (payload, referent) = (types::payload(ty), types::referent(types::payload(ty)));
    match payload {
        Type::Tuple(tuple) => tuple.elems.iter().all(types::is_scalar),
        _ => is_bare_name(payload) || types::is_scalar(referent) || types::is_named(referent, types::HANDLES),
    }
}

/// The function's `ShortCut`, if it is such a function.
pub fn short_cut(function: &Function, is_numeric: bool) -> Option<TokenStream> {
    let is_simple = matches!(function.delivery, Delivery::Plain | Delivery::Chain)
        && !function.is_async
        && function.parameters.len() <= MAX_ARGUMENTS
        && function.parameters.iter().all(is_simple_parameter)
        && is_simple_result(&function.result);
    let way = match function.role {
        _ if !is_simple && !is_numeric => return None,
        Role::Call if function.receiver.is_some() => quote!(method),
        Role::Call => quote!(function),
        Role::Slot => quote!(slot),
        Role::Get | Role::Set => quote!(accessor),
        Role::Constructor | Role::Constant => return None,
    };
    let (get_this, this) = match &function.receiver {
        Some((form, class)) => receiver(*form, class).map(|(get, pass)| (Some(get), Some(pass)))?,
        None => (None, None),
    };
    let (mut holds, mut passed) = (Vec::new(), Vec::new());
    for (place, Parameter { ty, .. }) in function.parameters.iter().enumerate() {
        let (held, place) = (format_ident!("__held{place}", span = at(ty)), Literal::usize_unsuffixed(place));
        let (hold, pass) = if is_numeric { number(&held, &place) } else { argument(ty, &held, &place) };
        holds.push(hold);
        passed.push(pass);
    }
    let (callee, this) = (outside(&function.callee), this.into_iter());
    let call = quote_spanned!(at(&function.span)=> #callee(#(#this,)* #(#passed),*));
    let give = if numeric::gives_number(function) {
        quote!(__frame.give_number(__result))
    } else {
        let give = function::give(function, routes::result_if_ours);
        quote!(__frame.give(|__call| #give))
    };
    let (release, count) = (function::release(function), Literal::usize_unsuffixed(function.parameters.len()));
    Some(quote! {
        __private::ShortCut::#way::<#count, _>(|__frame| {
            #(#holds)*
            #get_this
            let __result = #call;
            #release
            ::core::option::Option::Some(#give)
        })
    })
}

/// The statement that gets `self`, and the expression that passes it. None for a handle, which takes a slot.
fn receiver(form: Receiver, class: &Type) -> Option<(TokenStream, TokenStream)> {
    let get = match form {
        Receiver::Shared => quote_spanned!(at(class)=> lock_plainly::<false>),
        Receiver::Exclusive => quote_spanned!(at(class)=> lock_plainly::<true>),
        Receiver::Copied => quote_spanned!(at(class)=> copy_plainly),
        Receiver::Handle | Receiver::HandleRef => return None,
    };
    let written = outside(class);
    let get = quote_spanned!(at(class)=> let mut __this = <#written as __private::Receiver<__Self>>::#get(__frame)?;);
    Some((get, function::passed_receiver(form)))
}

/// A numeric function's argument needs no route, which spares the compiler most of its work.
fn number(held: &Ident, place: &Literal) -> (TokenStream, TokenStream) {
    (quote!(let #held = __frame.argument(#place).number()?;), quote!(#held))
}

fn argument(ty: &Type, held: &Ident, place: &Literal) -> (TokenStream, TokenStream) {
    let (written, route) = (outside(ty), routes::parameter_if_ours(ty));
    (
        quote_spanned!(at(ty)=> let mut #held = __private::take::<#written, _, _>(__frame.argument(#place), #route)?;),
        quote_spanned!(at(ty)=> __private::Held::lend(&mut #held).ok()?),
    )
}
