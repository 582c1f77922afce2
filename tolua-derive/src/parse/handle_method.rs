//! The methods that Rust calls on a handle: those that take one, and the virtual ones.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{FnArg, ImplItemFn, ReturnType};

use super::function::Context;
use super::{conditions, is_public};
use crate::check;
use crate::errors::Errors;
use crate::model::{Dispatch, Function, HandleMethod, Receiver};
use crate::options::{Options, Place};
use crate::types;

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
        && this.zip(context.class).is_some_and(|(this, class)| check::is_class(&this, class));
    let dispatch = match () {
        () if bound.is_none() && !options.has("skip") && options.exposes(is_public(&item.vis)) => return None,
        () if options.has("virtual") => Dispatch::Virtual { name: bound.map(|function| function.name.clone()) },
        () if options.has("override") => Dispatch::Override,
        () if takes_own_handle && is_public(&item.vis) => Dispatch::Direct,
        () => return None,
    };
    if let Some(span) = options.span("virtual").or(options.span("override")) {
        context.errors.unless_any(|| {
            if matches!(receiver, None | Some(Receiver::Copied)) {
                context.errors.at_span(span, "a virtual method takes `this: &Obj<Self>`, `&self` or `&mut self`");
            }
            check_signature(item, bound.is_some(), context.errors);
        })?;
    }
    let conditions = conditions(&item.attrs);
    Some(HandleMethod {
        signature: item.sig.clone(),
        receiver: receiver?,
        dispatch,
        conditions: quote!(#conditions #extra),
    })
}

fn check_signature(item: &ImplItemFn, is_scripted: bool, errors: &Errors) {
    for input in item.sig.inputs.iter().skip(1) {
        let FnArg::Typed(typed) = input else { continue };
        if types::find(&typed.ty, |ty| matches!(ty, syn::Type::ImplTrait(_))).is_some() {
            errors.at(&typed.ty, "a virtual method's parameters need concrete types");
        } else if is_scripted && types::find(&typed.ty, types::is_mutable_reference).is_some() {
            errors.at(&typed.ty, "a script's override could keep this borrow; take `Lent<T>`, or add `skip` to keep the method from scripts");
        } else if is_scripted && types::is_named(types::referent(&typed.ty), &["Lua"]) {
            errors.at(&typed.ty, "a script's override cannot be given `&Lua`; keep what you need in the object");
        }
    }
    if let ReturnType::Type(_, result) = &item.sig.output
        && types::may_borrow(result)
    {
        errors.at(result, "a virtual method returns an owned value, since a script's override has nothing to lend");
    }
}
