//! Gathers an item's mistakes, so that they are reported together.

use std::cell::RefCell;
use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

/// Each with the `#[cfg]` under which it is a mistake.
#[derive(Default)]
pub struct Errors(RefCell<Vec<(TokenStream, syn::Error)>>);

impl Errors {
    pub fn push(&self, error: syn::Error) {
        self.0.borrow_mut().push((TokenStream::new(), error));
    }

    pub fn at(&self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn at_span(&self, span: Span, message: impl Display) {
        self.push(syn::Error::new(span, message));
    }

    pub fn at_call_site(&self, message: impl Display) {
        self.at_span(Span::call_site(), message);
    }

    /// What `work` gives, unless it reports a mistake.
    pub fn unless_any<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let before = self.0.borrow().len();
        let result = work();
        (self.0.borrow().len() == before).then_some(result)
    }

    /// Runs `work`, whose mistakes count only where `conditions` hold.
    pub fn under<T>(&self, conditions: &TokenStream, work: impl FnOnce() -> T) -> T {
        let before = self.0.borrow().len();
        let result = work();
        self.0.borrow_mut()[before..].iter_mut().for_each(|(own, _)| own.extend(conditions.clone()));
        result
    }

    pub fn beside(self, expansion: &TokenStream) -> TokenStream {
        let (conditions, errors): (Vec<_>, Vec<_>) = self.0.into_inner().into_iter().unzip();
        let errors = errors.into_iter().map(syn::Error::into_compile_error);
        quote!(#(#conditions #errors)* #expansion)
    }
}
