//! The part of an `async fn`'s body that differs from a plain function's.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use crate::model::Function;
use crate::types::{self, at};

/// Statements that move the `lent` arguments into a future, which awaits `call` and leaves `give` for later.
pub fn start(function: &Function, lent: &[Ident], call: &TokenStream, give: &TokenStream) -> TokenStream {
    let states = function.parameters.iter().zip(lent).filter(|(it, _)| types::is_lua(&it.ty));
    let states: Vec<_> = states.map(|(_, lent)| lent).collect();
    let future = quote_spanned! {at(&function.span)=>
        async move {
            #(let #states = &#states;)*
            #call.await
        }
    };
    quote! {
        #(let #states = ::core::clone::Clone::clone(#states);)*
        let __given = __call.give_future(#future, |__call, __result| #give);
    }
}
