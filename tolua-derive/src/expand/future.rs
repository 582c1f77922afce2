//! The part of an `async fn`'s body that differs from a plain function's.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

use crate::model::{Function, Receiver};
use crate::types::{self, at, outside};

/// The statement that borrows `self` for as long as the future lasts, and the expression that passes it.
pub fn receiver(form: Receiver, class: &Type) -> (TokenStream, TokenStream) {
    let (span, class, writes) = (at(class), outside(class), matches!(form, Receiver::Exclusive));
    let get = quote_spanned!(span=> let mut __this = __call.this_awaited::<#class, #writes>()?;);
    (get, if writes { quote!(&mut *__this) } else { quote!(&*__this) })
}

/// Statements that move the `lent` arguments into a future, which awaits `call` and leaves `give` for later.
pub fn start(function: &Function, lent: &[Ident], call: &TokenStream, give: &TokenStream) -> TokenStream {
    let copied = function.parameters.iter().zip(lent).filter(|(it, _)| types::is_copied_for_future(&it.ty));
    let (copies, borrows): (Vec<_>, Vec<_>) = copied
        .map(|(parameter, lent)| {
            let (copy, borrow) = (quote!(::std::borrow::ToOwned::to_owned), quote!(::core::borrow::Borrow::borrow));
            if parameter.default.is_some() || types::is_named(&parameter.ty, &["Option"]) {
                (quote!(let #lent = #lent.map(#copy);), quote!(let #lent = #lent.as_ref().map(#borrow);))
            } else {
                (quote!(let #lent = #copy(#lent);), quote!(let #lent = #borrow(&#lent);))
            }
        })
        .unzip();
    let future = quote_spanned! {at(&function.span)=>
        async move {
            #(#borrows)*
            #call.await
        }
    };
    quote! {
        #(#copies)*
        let __given = __call.give_future(#future, |__call, __result| #give);
    }
}
