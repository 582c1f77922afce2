//! A function's descriptor and its body.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Type;

use super::{default_value, future, handle, numeric, optional, routes, short_cut};
use crate::model::{Delivery, Function, Parameter, Receiver, Role};
use crate::names::Name;
use crate::types::{self, at, outside};

/// An element of a list of members, with its comma.
pub fn member(function: &Function) -> TokenStream {
    let Function { conditions, doc, is_virtual, is_shadowable, is_async, .. } = function;
    let name = function.overrides.as_ref().map_or_else(
        || name(&function.name),
        |ident| {
            let overridden = handle::overridden(ident);
            quote_spanned!(at(ident)=> #overridden.name())
        },
    );
    let role = match function.role {
        Role::Call => quote!(Call),
        Role::Constructor => quote!(Constructor),
        Role::Get => quote!(Get),
        Role::Set => quote!(Set),
        Role::Slot => quote!(Slot),
        Role::Constant => quote!(Constant),
    };
    let receiver = optional(function.receiver.as_ref().map(|(form, _)| match form {
        Receiver::Shared | Receiver::Copied => quote!(__private::Mode::Read),
        _ => quote!(__private::Mode::Write),
    }));
    let numeric = numeric::code(function);
    let parameters = function.parameters.iter().map(|Parameter { name, ty, default }| {
        let ty = numeric.as_ref().and(numeric::lua_type(ty)).unwrap_or_else(|| routes::parameter_type(ty));
        let default = optional(default.as_ref().map(types::text));
        quote!(__private::Parameter { name: #name, ty: #ty, default: #default })
    });
    let result = match &function.delivery {
        Delivery::Iterator { item, .. } => {
            let item = routes::result_type(item);
            quote!(__private::Type::Iterator(const { &#item }))
        }
        _ => numeric
            .as_ref()
            .and(numeric::lua_type(&function.result))
            .unwrap_or_else(|| routes::result_type(&function.result)),
    };
    let code = numeric.clone().unwrap_or_else(|| {
        let body = body(function);
        quote!(__private::Code::Body(#body))
    });
    let view = if matches!(function.delivery, Delivery::Property) && numeric.is_none() {
        let view = routes::view(&function.result);
        quote!(__private::viewed(#view))
    } else {
        quote!(::core::option::Option::None)
    };
    let chains = matches!(function.delivery, Delivery::Chain);
    let short_cut = short_cut::short_cut(function, numeric.is_some()).map(|it| quote!(.with_short_cut(#it)));
    quote! {
        #conditions
        __private::Member::Function(__private::Function {
            name: #name,
            role: __private::Role::#role,
            receiver: #receiver,
            parameters: const { &[#(#parameters),*] },
            result: #result,
            view: #view,
            code: #code,
            short_cut: ::core::option::Option::None,
            is_virtual: #is_virtual,
            is_shadowable: #is_shadowable,
            is_async: #is_async,
            chains: #chains,
            doc: #doc,
        }#short_cut),
    }
}

pub fn name(name: &Name) -> TokenStream {
    if name.follows_class { in_style(&name.spellings()) } else { name.text.to_token_stream() }
}

/// The one of `texts` that goes with the class's `rename_all`.
pub fn in_style(texts: &[String]) -> TokenStream {
    quote!([#(#texts),*][<__Self as __private::Declaration>::CASE])
}

/// The statement that gets `self`, and the expression that passes it.
fn receiver(form: Receiver, class: &Type) -> (TokenStream, TokenStream) {
    let (span, class) = (at(class), outside(class));
    let get = match form {
        Receiver::Shared => quote_spanned!(span=> lock::<false>),
        Receiver::Exclusive => quote_spanned!(span=> lock::<true>),
        Receiver::Copied => quote_spanned!(span=> copy),
        Receiver::Handle | Receiver::HandleRef => quote_spanned!(span=> handle),
    };
    let get = quote_spanned!(span=> let mut __this = <#class as __private::Receiver<__Self>>::#get(__call)?;);
    (get, passed_receiver(form))
}

pub fn passed_receiver(form: Receiver) -> TokenStream {
    match form {
        Receiver::Shared => quote!(__private::Locked::get(&__this)),
        Receiver::Exclusive => quote!(__private::Locked::get_mut(&mut __this)),
        Receiver::Copied | Receiver::Handle => quote!(__this),
        Receiver::HandleRef => quote!(&__this),
    }
}

fn locks(function: &Function) -> bool {
    !function.is_async && matches!(function.receiver, Some((Receiver::Shared | Receiver::Exclusive, _)))
}

/// Ends the borrow of `self` before the result is pushed, which may run finalizers, unless the result needs it.
pub fn release(function: &Function) -> Option<TokenStream> {
    let borrows = types::may_borrow(&function.result)
        || matches!(function.delivery, Delivery::Iterator { borrows: true, .. } | Delivery::Property);
    (locks(function) && !borrows).then(|| quote!(::core::mem::drop(__this);))
}

fn body(function: &Function) -> TokenStream {
    let locals = |name: &str| -> Vec<Ident> {
        let local = |(place, it): (usize, &Parameter)| format_ident!("__{name}{place}", span = at(&it.ty));
        function.parameters.iter().enumerate().map(local).collect()
    };
    let (held, lent) = (locals("held"), locals("lent"));
    let holds = function.parameters.iter().zip(&held).map(|(Parameter { ty, default, .. }, held)| {
        let hold = Ident::new(if default.is_some() { "hold_or_default" } else { "hold" }, at(ty));
        let (written, route) = (outside(ty), routes::parameter(ty));
        quote_spanned!(at(ty)=> let mut #held = __private::#hold::<#written, _, _>(&mut __arguments, #route)?;)
    });
    let lends = held
        .iter()
        .zip(&lent)
        .map(|(held, lent)| quote_spanned!(held.span()=> let #lent = __private::Held::lend(&mut #held)?;));
    let passed = function.parameters.iter().zip(&lent).map(|(Parameter { default, .. }, lent)| match default {
        None => quote!(#lent),
        Some(default) => {
            let default = default_value(default);
            quote!(if let ::core::option::Option::Some(__given) = #lent { __given } else { #default })
        }
    });
    let end = (!matches!(function.role, Role::Get | Role::Set)).then(|| quote!(__arguments.end()?;));
    let (get_this, this) = function
        .receiver
        .as_ref()
        .map(|(form, class)| match form {
            Receiver::Shared | Receiver::Exclusive if function.is_async => future::receiver(*form, class),
            _ => receiver(*form, class),
        })
        .unzip();
    let (callee, this) = (outside(&function.callee), this.into_iter());
    let call = quote_spanned!(at(&function.span)=> #callee(#(#this,)* #(#passed),*));

    let remember = (locks(function)
        && matches!(types::payload(&function.result), Type::Reference(it) if !types::is_scalar(&it.elem)))
    .then(|| quote!(__call.remember_this(&__this);));
    let (release, give, constructed) = (release(function), give(function, routes::result), constructed(function));
    let run = if function.is_async {
        future::start(function, &lent, &call, &give)
    } else {
        quote!(let __result = #call; #release let __given = #give;)
    };
    quote! {
        |__call| {
            #constructed
            let mut __arguments = __call.arguments();
            #(#holds)*
            #end
            #get_this
            #remember
            #(#lends)*
            #run
            #(__private::Held::settle(#held)?;)*
            __given
        }
    }
}

/// Has the compiler check that a constructor makes its own class, unless it plainly does.
fn constructed(function: &Function) -> Option<TokenStream> {
    let ty = &function.result;
    let (made, written) = (types::made(ty), outside(ty));
    (function.role == Role::Constructor && !types::is_named(made, &["Self"]))
        .then(|| quote_spanned!(at(ty)=> let () = <#written as __private::Constructed<__Self, _>>::IS_THE_CLASS;))
}

pub fn give(function: &Function, route_of: fn(&Type) -> TokenStream) -> TokenStream {
    let deliver = deliver(function, route_of);
    if !types::may_own_error(&function.result) {
        return deliver;
    }
    quote! {
        match __private::error_route(&__result).check(__result) {
            ::core::result::Result::Ok(__result) => #deliver,
            ::core::result::Result::Err(__fault) => ::core::result::Result::Err(__fault),
        }
    }
}

fn deliver(function: &Function, route_of: fn(&Type) -> TokenStream) -> TokenStream {
    let ty = &function.result;
    let (written, route) = (outside(ty), route_of(ty));
    let plain = if types::is_unit(ty) {
        quote!(__private::nothing(__result))
    } else {
        quote_spanned!(at(ty)=> __call.give::<#written, _>(__result, #route))
    };
    match &function.delivery {
        Delivery::Plain => plain,
        Delivery::Chain => quote!(#plain.map(|__results| __call.chain(__results))),
        Delivery::Constant => quote_spanned!(at(ty)=> __call.give_constant::<#written, _>(__result, #route)),
        Delivery::Property => {
            let view = routes::view(ty);
            quote_spanned!(at(ty)=> __call.give_property::<#written, _>(__result, #route, #view, __private::Route::<#written, _>::CLONE))
        }
        Delivery::Iterator { item, borrows, fallible } => {
            let (span, written, route) = (at(item), outside(item), routes::result(item));
            let give = Ident::new(if *borrows { "give_eagerly" } else { "give_lazily" }, span);
            let unwrap = fallible.then(|| quote_spanned!(span=> .map_err(__private::reported)?));
            let items = quote_spanned!(span=> ::core::iter::IntoIterator::into_iter(__result #unwrap));
            quote_spanned!(span=> __call.#give::<#written, _>(#items, #route))
        }
    }
}
