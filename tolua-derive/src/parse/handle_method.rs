//! The methods that Rust calls on a handle: those that take one, and the virtual ones.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ImplItemFn;

use super::function::Context;
use super::{conditions, is_public};
use crate::check;
use crate::errors::Errors;
use crate::model::{Dispatch, Function, HandleMethod, Receiver};
use crate::options::{Options, Place};

/// `bound` is the function as scripts see it, if they do. Its own mistakes have been reported.
pub fn handle_method(
    context: &Context<'_>,
    item: &ImplItemFn,
    extra: &TokenStream,
    bound: Option<&Function>,
) -> Option<HandleMethod> {
    let unheard = Errors::default();
    let options = Options::of_attributes(&item.attrs, Place::Function, &unheard);
    let quiet = Context { path: context.path.clone(), associated: Vec::new(), errors: &unheard, ..*context };
    let (receiver, this) = item.sig.inputs.first().and_then(|first| quiet.receiver(first)).unzip();
    // A handle to another class is refused where the function is bound.
    let takes_own_handle = matches!(receiver, Some(Receiver::Handle | Receiver::HandleRef))
        && this.zip(context.class).is_some_and(|(this, class)| crate::types::is_class(&this, class));
    let dispatch = match () {
        () if bound.is_none() && !options.has("skip") && options.exposes(is_public(&item.vis)) => return None,
        () if options.has("virtual") => Dispatch::Virtual { name: bound.map(|function| function.name.clone()) },
        () if options.has("override") => Dispatch::Override { is_bound: bound.is_some() },
        () if takes_own_handle && is_public(&item.vis) => Dispatch::Direct,
        () => return None,
    };
    if let Some(span) = options.span("virtual").or(options.span("override")) {
        context
            .errors
            .unless_any(|| check::virtual_method(&item.sig, receiver, bound.is_some(), span, context.errors))?;
    }
    let conditions = conditions(&item.attrs);
    Some(HandleMethod {
        signature: item.sig.clone(),
        receiver: receiver?,
        dispatch,
        conditions: quote!(#conditions #extra),
    })
}
