//! `ops(...)`: operator slots that come from a class's standard traits.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::{Ident, Token, Type, parse_quote_spanned};

use crate::errors::Errors;
use crate::model::{Delivery, Function, Parameter, Receiver, Role};
use crate::names::Name;
use crate::options::{self, Options};
use crate::types;

const ARITHMETIC: [(&str, &str); 5] = [("Add", "add"), ("Sub", "sub"), ("Mul", "mul"), ("Div", "div"), ("Rem", "mod")];
const OTHERS: [&str; 8] = ["Neg", "Eq", "PartialEq", "Ord", "PartialOrd", "Display", "Index", "IndexMut"];

/// `Trait`, `Trait<Right>` or `Left: Trait`.
fn parse_one(input: ParseStream<'_>) -> syn::Result<(Option<Type>, Type)> {
    let first = input.parse()?;
    Ok(if input.parse::<Option<Token![:]>>()?.is_some() { (Some(first), input.parse()?) } else { (None, first) })
}

pub fn operators(options: &Options<'_>, errors: &Errors) -> Vec<Function> {
    let each = |(left, written): (Option<Type>, Type)| {
        let Some(segment) = types::last_segment(&written) else {
            errors.at(&written, "expected the name of a trait, such as `Add`");
            return Vec::new();
        };
        slots(&segment.ident, left.as_ref(), types::first_argument(segment)).unwrap_or_else(|message| {
            errors.at(&written, message);
            Vec::new()
        })
    };
    options.list("ops", parse_one).into_iter().flat_map(each).collect()
}

fn slots(name: &Ident, left: Option<&Type>, argument: Option<&Type>) -> Result<Vec<Function>, String> {
    let span = Span::call_site().located_at(name.span());
    let class: Type = parse_quote_spanned!(span=> __Class);
    let ty = |tokens: TokenStream| Type::Verbatim(tokens);
    let slot = |slot: &str, receiver, parameters: Vec<(&str, Type)>, result, callee| Function {
        name: Name::fixed(format!(".{slot}"), name.span()),
        role: Role::Slot,
        receiver: Some((receiver, class.clone())),
        parameters: parameters
            .into_iter()
            .map(|(name, ty)| Parameter { name: name.to_owned(), ty, default: None })
            .collect(),
        result,
        delivery: if slot == "geti" { Delivery::Property } else { Delivery::Plain },
        callee,
        conditions: quote!(),
        doc: quote!(""),
        span: name.span(),
    };
    let other = argument.unwrap_or(&class);
    let by_reference: Type = parse_quote_spanned!(span=> &#other);
    let compare = |key: &str, module: TokenStream| {
        let method = format_ident!("{key}", span = span);
        let callee = quote_spanned!(span=> <#class as ::core::cmp::#module<#other>>::#method);
        slot(key, Receiver::Shared, vec![("other", by_reference.clone())], parse_quote_spanned!(span=> bool), callee)
    };

    let text = name.to_string();
    if let Some((_, key)) = ARITHMETIC.iter().find(|(arithmetic, _)| *arithmetic == text) {
        let method = format_ident!("{}", text.to_lowercase(), span = span);
        let of = left.map_or_else(
            || quote_spanned!(span=> <#class as ::core::ops::#name<#other>>),
            |left| quote_spanned!(span=> <#left as ::core::ops::#name<#class>>),
        );
        let (key, operand, callee) = match (left, argument) {
            (Some(left), _) => {
                (format!("r{key}"), left.clone(), quote_spanned!(span=> (|this, left| #of::#method(left, this))))
            }
            (None, Some(right)) => ((*key).to_owned(), right.clone(), quote_spanned!(span=> #of::#method)),
            (None, None) => (
                (*key).to_owned(),
                by_reference,
                quote_spanned!(span=> (|this, other: &#class| #of::#method(this, ::core::clone::Clone::clone(other)))),
            ),
        };
        return Ok(vec![slot(
            &key,
            Receiver::Copied,
            vec![("other", operand)],
            ty(quote_spanned!(span=> #of::Output)),
            callee,
        )]);
    }
    let index = || argument.cloned().ok_or_else(|| format!("name the index's type: `{name}<usize>`"));
    let element = |index: &Type| quote_spanned!(span=> <#class as ::core::ops::Index<#index>>::Output);
    Ok(match text.as_str() {
        _ if left.is_some() && OTHERS.contains(&text.as_str()) => {
            return Err("only arithmetic can have another type on the left".to_owned());
        }
        "Neg" => {
            let of = quote_spanned!(span=> <#class as ::core::ops::Neg>);
            vec![slot(
                "unm",
                Receiver::Copied,
                vec![],
                ty(quote_spanned!(span=> #of::Output)),
                quote_spanned!(span=> #of::neg),
            )]
        }
        "Eq" | "PartialEq" => vec![compare("eq", quote_spanned!(span=> PartialEq))],
        "Ord" | "PartialOrd" => ["lt", "le"].map(|key| compare(key, quote_spanned!(span=> PartialOrd))).into(),
        "Display" => {
            let callee = quote_spanned!(span=> __private::display::<#class>);
            vec![slot("tostring", Receiver::Shared, vec![], parse_quote_spanned!(span=> ::std::string::String), callee)]
        }
        "Index" => {
            let (element, index) = (element(&index()?), index()?);
            let callee = quote_spanned!(span=> <#class as ::core::ops::Index<#index>>::index);
            vec![slot("geti", Receiver::Shared, vec![("index", index)], ty(quote_spanned!(span=> &#element)), callee)]
        }
        "IndexMut" => {
            let (element, index) = (element(&index()?), index()?);
            let callee = quote_spanned!(span=> (|this, index, value| *<#class as ::core::ops::IndexMut<#index>>::index_mut(this, index) = value));
            vec![slot(
                "seti",
                Receiver::Exclusive,
                vec![("index", index), ("value", ty(element))],
                parse_quote_spanned!(span=> ()),
                callee,
            )]
        }
        _ => {
            let known = ARITHMETIC.iter().map(|it| it.0).chain(OTHERS);
            return Err(format!("Lua has no operator for `{name}`; {}", options::advice(&text, known)));
        }
    })
}
