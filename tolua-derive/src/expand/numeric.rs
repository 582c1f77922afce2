//! A method over plain numbers and booleans, which needs no body of its own.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Type;

use crate::model::{Delivery, Function, Receiver};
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

/// The function's `Code`, if it is such a method.
pub fn code(function: &Function) -> Option<TokenStream> {
    let fits = matches!(function.delivery, Delivery::Plain | Delivery::Property)
        && function.parameters.len() <= MAX_NUMBERS
        && function.parameters.iter().all(|parameter| parameter.default.is_none() && lua_type(&parameter.ty).is_some())
        && (lua_type(&function.result).is_some() || types::is_unit(&function.result));
    let (form, class) = function.receiver.as_ref().filter(|_| fits)?;
    // This is the check that the receiver is the block's class.
    let (span, class) = (at(class), outside(class));
    let checked = quote_spanned!(span=> <#class as __private::Receiver<__Self>>::CHECKED);
    let (this, with, mode) = match form {
        Receiver::Shared => (quote!(&#class), quote!(with_shared_owner), quote!(Read)),
        Receiver::Exclusive => (quote!(&mut #class), quote!(with_owner), quote!(Write)),
        _ => return None,
    };
    let (callee, places, is_const) = (outside(&function.callee), 0..function.parameters.len(), function.is_const);
    let (parameters, result) = (function.parameters.iter().map(|parameter| &parameter.ty), &function.result);
    Some(quote!(__private::Code::Numeric(__private::Numeric {
        run: |__owner, __a, __b, __c, __d| {
            let __numbers = [__a, __b, __c, __d];
            let () = #checked;
            let __run = |__this: #this| {
                let __result = #callee(__this, #(__private::Number::from_number(__numbers[#places])?),*);
                ::core::option::Option::Some(__private::Number::to_number(__result))
            };
            unsafe { __private::#with(__owner, __run) }
        },
        mode: __private::Mode::#mode,
        parameters: const { &[#(<#parameters as __private::Number>::SCALAR.unwrap()),*] },
        result: <#result as __private::Number>::SCALAR,
        is_const: #is_const,
    })))
}
