//! A function's descriptor and its body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::{at, optional};
use crate::model::{Delivery, Function, Parameter, Receiver, Role};
use crate::names::{Case, Name};
use crate::types::{self, outside};

/// An element of a list of members, with its comma. `has_fields` is for a class's block, whose names are checked
/// against its fields.
pub fn member(function: &Function, has_fields: bool) -> TokenStream {
    let Function { conditions, doc, .. } = function;
    let name = name(&function.name);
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
    let parameters = function.parameters.iter().map(|Parameter { name, ty, default }| {
        let (ty, default) = (parameter_type(ty), optional(default.as_ref().map(types::text)));
        quote!(__private::Parameter { name: #name, ty: #ty, default: #default })
    });
    let result = match &function.delivery {
        Delivery::Iterator { item, .. } => {
            let item = result_type(item);
            quote!(__private::Type::Iterator(const { &#item }))
        }
        _ => result_type(&function.result),
    };
    let (refusals, body) = (refusals(function, &name, has_fields), body(function));
    quote! {
        #conditions
        __private::Member::Function(__private::Function {
            name: { #refusals #name },
            role: __private::Role::#role,
            receiver: #receiver,
            parameters: const { &[#(#parameters),*] },
            result: #result,
            body: #body,
            doc: #doc,
        }),
    }
}

fn name(name: &Name) -> TokenStream {
    let spellings = Case::ALL.map(|case| name.in_case(case));
    let first = &spellings[0];
    if name.follows_class {
        quote!([#(#spellings),*][<__Self as __private::Declaration>::CASE])
    } else {
        quote!(#first)
    }
}

fn parameter_route(ty: &Type) -> TokenStream {
    let wraps = matches!(types::bare(types::inside(ty, &["Option"]).unwrap_or(ty)), Type::Reference(_))
        || types::is_named(ty, &["Variadic", "LuaVariadic"]);
    let (written, which) = (outside(ty), if wraps { quote!(REFERENCE) } else { quote!(PARAMETER) });
    quote_spanned!(at(ty)=> __private::Route::<#written, _>::#which)
}

fn parameter_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), parameter_route(ty));
    quote_spanned!(at(ty)=> __private::parameter_type::<#written, _>(#route))
}

fn result_route(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::RESULT, __private::Route::<#written, _>::FALLIBLE))
}

fn result_type(ty: &Type) -> TokenStream {
    if types::is_unit(ty) {
        return quote!(__private::Type::Nothing);
    }
    let (written, route) = (outside(ty), result_route(ty));
    quote_spanned!(at(ty)=> __private::result_type::<#written, _>(#route))
}

/// Mistakes that only the types can show. Each stops compilation when the descriptor is evaluated.
fn refusals(function: &Function, name: &TokenStream, has_fields: bool) -> TokenStream {
    let refuse = |span: Span, condition: TokenStream, message: &str| quote_spanned!(span=> const { if #condition { ::core::panic!("{}", #message) } };);
    let mut refusals = TokenStream::new();
    if has_fields && !matches!(function.role, Role::Slot) {
        let clashes = quote!(__private::contains(<__Self as __private::Declaration>::FIELDS, #name));
        refusals.extend(refuse(
            at(&function.name.span),
            clashes,
            "a field already has this Lua name; give one of them another `name`, or hide one with `#[lua(skip)]`",
        ));
    }
    if let Some((Receiver::Copied, class)) = &function.receiver {
        let (span, class) = (at(class), outside(class));
        let lacks_clone = quote!(__private::Route::<#class, _>::CLONE.is_none());
        refusals.extend(refuse(span, lacks_clone, "scripts keep their object, so taking it by value needs `Clone`; take `&self` or `&mut self`, or hide the function with `#[lua(skip)]`"));
    }
    for Parameter { ty, .. } in &function.parameters {
        let (written, route, described) = (outside(ty), parameter_route(ty), parameter_type(ty));
        if matches!(types::payload(ty), Type::Reference(reference) if reference.mutability.is_some()) {
            let loses = quote_spanned!(at(ty)=> __private::loses_writes::<#written, _>(#route));
            refusals.extend(refuse(at(ty), loses, "a change to this could not reach the script; take it by value and return the new one, in a tuple if need be"));
        }
        if !types::is_scalar(types::referent(types::payload(ty))) {
            refusals.extend(refuse(
                at(ty),
                quote!(#described.lacks_clone()),
                "scripts keep their objects, so taking one by value needs `Clone`; take `&T` or `Obj<T>`",
            ));
        }
    }
    let given = if let Delivery::Iterator { item, .. } = &function.delivery { item } else { &function.result };
    let copies = |ty: &Type| matches!(ty, Type::Reference(it) if it.mutability.is_none() && !types::is_scalar(&it.elem) && !may_be_argument(function, &it.elem));
    if types::find(given, copies).is_some() {
        let described = result_type(given);
        refusals.extend(refuse(at(given), quote!(#described.lacks_clone()), "this borrow would escape to a script, and the class is not `Clone`; make the field `pub` so that scripts get a live view, or return an `Obj<T>`"));
    }
    refusals
}

fn may_be_argument(function: &Function, class: &Type) -> bool {
    let borrowed =
        function.parameters.iter().map(|it| types::referent(&it.ty)).chain(function.receiver.iter().map(|it| &it.1));
    !matches!(function.delivery, Delivery::Iterator { .. })
        && borrowed.into_iter().any(|ty| types::text(&ty) == types::text(&class))
}

/// The statement that gets `self`, and the expression that passes it.
fn receiver(form: Receiver, class: &Type) -> (TokenStream, TokenStream) {
    let (span, class) = (at(class), outside(class));
    let (get, pass) = match form {
        Receiver::Shared => (quote!(this_as::<__Self, #class, false>), quote!(__this.get())),
        Receiver::Exclusive => (quote!(this_as::<__Self, #class, true>), quote!(__this.get_mut())),
        Receiver::Copied => (quote!(this_copied::<__Self, #class>), quote!(__this)),
        Receiver::Handle => (quote!(this_obj::<__Self, #class>), quote!(__this)),
        Receiver::HandleRef => (quote!(this_obj::<__Self, #class>), quote!(&__this)),
    };
    (quote_spanned!(span=> let mut __this = __call.#get()?;), pass)
}

fn body(function: &Function) -> TokenStream {
    let held: Vec<Ident> = (0..function.parameters.len()).map(|place| format_ident!("__held{place}")).collect();
    let holds = function.parameters.iter().zip(&held).map(|(Parameter { ty, default, .. }, held)| {
        let (written, route, hold) =
            (outside(ty), parameter_route(ty), if default.is_some() { quote!(hold_or_default) } else { quote!(hold) });
        quote_spanned!(at(ty)=> let mut #held = __arguments.#hold::<#written, _>(#route)?;)
    });
    let lent = function.parameters.iter().zip(&held).map(|(Parameter { ty, default, .. }, held)| {
        let lent = quote_spanned!(at(ty)=> __private::Held::lend(&mut #held)?);
        default.as_ref().map_or(lent.clone(), |default| {
            let default = outside(default);
            quote!(if let ::core::option::Option::Some(__given) = #lent { __given } else { #default })
        })
    });
    let end = (!matches!(function.role, Role::Get | Role::Set)).then(|| quote!(__arguments.end()?;));
    let (get_this, this) = function.receiver.as_ref().map(|(form, class)| receiver(*form, class)).unzip();
    let (callee, this) = (outside(&function.callee), this.into_iter());
    let call = quote!(#callee(#(#this,)* #(#lent),*));

    let locks = matches!(function.receiver, Some((Receiver::Shared | Receiver::Exclusive, _)));
    let borrows = types::may_borrow(&function.result)
        || matches!(function.delivery, Delivery::Iterator { borrows: true, .. } | Delivery::Property);
    let remember = (locks
        && matches!(types::payload(&function.result), Type::Reference(it) if !types::is_scalar(&it.elem)))
    .then(|| quote!(__call.remember_this(&__this);));
    // Pushing the result may run finalizers, which had better find the object free.
    let release = (locks && !borrows).then(|| quote!(::core::mem::drop(__this);));
    let give = give(function);
    quote! {
        |__call| {
            let mut __arguments = __call.arguments();
            #(#holds)*
            #end
            #get_this
            #remember
            let __result = #call;
            #release
            let __given = #give;
            #(__private::Held::settle(#held)?;)*
            __given
        }
    }
}

fn give(function: &Function) -> TokenStream {
    let ty = &function.result;
    let (written, route) = (outside(ty), result_route(ty));
    let plain = match () {
        () if types::is_unit(ty) => quote!(__private::nothing(__result)),
        () => quote_spanned!(at(ty)=> __call.give::<#written, _>(__result, #route)),
    };
    match &function.delivery {
        Delivery::Plain => plain,
        Delivery::Chain => quote!(#plain.map(|__results| __call.chain(__results))),
        Delivery::Constant => quote_spanned!(at(ty)=> __call.give_constant::<#written, _>(__result, #route)),
        Delivery::Property => {
            quote_spanned!(at(ty)=> __call.give_property::<#written, _>(__result, #route, __private::Route::<#written, _>::VIEW.as_ref()))
        }
        Delivery::Iterator { item, borrows, fallible } => {
            let (written, route) = (outside(item), result_route(item));
            let give = if *borrows { quote!(give_eagerly) } else { quote!(give_lazily) };
            let items = if *fallible { quote!(__result.map_err(__private::reported)?) } else { quote!(__result) };
            quote_spanned!(at(item)=> __call.#give::<#written, _>(::core::iter::IntoIterator::into_iter(#items), #route))
        }
    }
}
