//! Mistakes that only the compiler can see, because they depend on types, on another macro's item or on a `cfg`.
//!
//! The constant `__CHECKED` holds an item's members and, beside them, a message for each refusal that applies. So an
//! unsupported type is met in one body and reported once, while each refusal is raised by a constant of its own and
//! none hides another.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;

use super::{function, routes};
use crate::check;
use crate::model::{Delivery, Field, Function, Parameter, Receiver, Role};
use crate::types::{self, at, outside};

/// Where some functions come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Methods,
    Operators,
    Module,
}

struct Refusal {
    /// The first and last spans of the tokens at fault.
    range: (Span, Span),
    /// An expression for the message, which is empty if all is well.
    message: TokenStream,
}

#[derive(Default)]
pub struct Refusals(Vec<Refusal>);

impl Refusals {
    pub fn of(functions: &[Function], source: Source) -> Self {
        let mut refusals = Self::default();
        for function in functions {
            if source == Source::Methods && function.role != Role::Slot {
                refusals.name_of_a_field(function);
            }
            refusals.receiver(function, source);
            function.parameters.iter().for_each(|parameter| refusals.parameter(function, parameter));
            refusals.result(function);
        }
        for clash in check::clashes(functions).iter().filter(|clash| clash.certain_fault().is_none()) {
            let (earlier, later, faults) = (&clash.earlier.conditions, &clash.later.conditions, &clash.faults);
            let fault = if clash.depends_on_style() { function::in_style(faults) } else { faults[0].to_token_stream() };
            refusals.add(&name_token(clash.later), &quote!(#earlier #later), &quote!(true), fault);
        }
        refusals
    }

    fn add(&mut self, tokens: &impl ToTokens, conditions: &TokenStream, applies: &TokenStream, message: impl ToTokens) {
        let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        self.0.push(Refusal {
            range: (first, spans.last().unwrap_or(first)),
            message: quote!(match () { #conditions () if #applies => #message, () => "" }),
        });
    }

    pub fn second_base(&mut self, Field { ty, .. }: &Field) {
        let described = routes::field_type(ty);
        self.add(
            ty,
            &quote!(),
            &quote!(!::core::matches!(#described, __private::Type::Class { .. })),
            "a `second_base` is a class that is stored in place; for anything else, make this a `pub` field",
        );
    }

    fn name_of_a_field(&mut self, function: &Function) {
        let name = function::name(&function.name);
        self.add(
            &name_token(function),
            &function.conditions,
            &quote!(__private::contains(<__Self as __private::Declaration>::FIELDS, #name)),
            "a field already has this Lua name; give one of them another name, or hide one with `#[lua(skip)]`",
        );
    }

    fn receiver(&mut self, function: &Function, source: Source) {
        let Some((Receiver::Copied, class)) = &function.receiver else { return };
        let (tokens, message) = if source == Source::Operators {
            (name_token(function), "scripts keep their object, so this operator needs the class to be `Clone`")
        } else {
            let message = "scripts keep their object, so taking it by value needs `Clone`; take `&self` or \
                           `&mut self`, or hide the function with `#[lua(skip)]`";
            (class.to_token_stream(), message)
        };
        let class = outside(class);
        self.add(&tokens, &function.conditions, &quote!(__private::Route::<#class, _>::CLONE.is_none()), message);
    }

    fn parameter(&mut self, function: &Function, Parameter { ty, .. }: &Parameter) {
        if types::is_mutable_reference(types::payload(ty)) {
            let (written, route) = (outside(ty), routes::parameter(ty));
            self.add(
                ty,
                &function.conditions,
                &quote_spanned!(at(ty)=> __private::loses_writes::<#written, _>(#route)),
                "a change to this could not reach the script; take it by value and return the new one, in a tuple if \
                 need be",
            );
        }
        if !types::is_scalar(types::referent(types::payload(ty))) {
            let described = routes::parameter_type(ty);
            self.add(
                ty,
                &function.conditions,
                &quote!(#described.lacks_clone()),
                "scripts keep their objects, so taking one by value needs `Clone`; take `&T` or `Obj<T>`",
            );
        }
    }

    fn result(&mut self, function: &Function) {
        let is_copied = |ty: &Type| match ty {
            Type::Reference(it) if it.mutability.is_none() => {
                !types::is_scalar(&it.elem) && !may_be_argument(function, &it.elem)
            }
            _ => false,
        };
        if let Some(borrow) = types::find(function.given(), is_copied) {
            let described = routes::result_type(function.given());
            self.add(
                &borrow,
                &function.conditions,
                &quote!(#described.lacks_clone()),
                "this borrow would escape to a script, and the class is not `Clone`; make the field `pub` so that \
                 scripts get a live view, or return an `Obj<T>`",
            );
        }
    }

    /// The type of the second half of `__CHECKED`.
    pub fn ty(&self) -> TokenStream {
        let count = self.0.len();
        quote!([&'static ::core::primitive::str; #count])
    }

    /// Its value.
    pub fn messages(&self) -> TokenStream {
        let messages = self.0.iter().map(|refusal| &refusal.message);
        quote!([#(#messages),*])
    }

    /// The items that stop compilation.
    pub fn assertions(&self) -> TokenStream {
        let assert = |(place, Refusal { range: (first, last), .. }): (usize, &Refusal)| {
            let message = quote!(__CHECKED.1[#place]);
            let (name, arguments) = (quote_spanned!(*first=> ::core::panic!), quote_spanned!(*last=> ("{}", #message)));
            quote!(const _: () = if !#message.is_empty() { #name #arguments };)
        };
        self.0.iter().enumerate().map(assert).collect()
    }
}

fn name_token(function: &Function) -> TokenStream {
    quote_spanned!(function.name.span=> _)
}

fn may_be_argument(function: &Function, class: &Type) -> bool {
    let parameters = function.parameters.iter().map(|it| types::referent(&it.ty));
    let mut borrowed = parameters.chain(function.receiver.iter().map(|it| &it.1));
    !matches!(function.delivery, Delivery::Iterator { .. }) && borrowed.any(|ty| types::text(ty) == types::text(class))
}
