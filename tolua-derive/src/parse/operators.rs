//! `ops(...)`: operator slots that come from a class's standard traits.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::parse::ParseStream;
use syn::{Ident, Token, Type, parse_quote_spanned};

use super::function::implied;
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
    let (span, text) = (types::at(name), name.to_string());
    let operator = Operator { name, span, class: parse_quote_spanned!(span=> __Class), argument };
    if let Some((_, key)) = ARITHMETIC.iter().find(|(arithmetic, _)| *arithmetic == text) {
        return Ok(vec![operator.arithmetic(key, left)]);
    } else if left.is_some() && OTHERS.contains(&text.as_str()) {
        return Err(format!("only arithmetic can have another type on the left; write just `{name}`"));
    }
    let index = || argument.ok_or_else(|| format!("name the index's type: `{name}<usize>`"));
    Ok(match text.as_str() {
        "Neg" => vec![operator.negation()],
        "Eq" | "PartialEq" => vec![operator.comparison("PartialEq", "eq")],
        "Ord" | "PartialOrd" => ["lt", "le"].map(|key| operator.comparison("PartialOrd", key)).into(),
        "Display" => vec![operator.display()],
        "Index" => vec![operator.index(index()?)],
        "IndexMut" => vec![operator.index_mut(index()?)],
        _ => {
            let known = ARITHMETIC.iter().map(|it| it.0).chain(OTHERS);
            return Err(format!("Lua has no operator for `{name}`; {}", options::advice(&text, known)));
        }
    })
}

/// One entry of the list. Its tokens all have one span, so that a missing impl is reported once.
struct Operator<'a> {
    name: &'a Ident,
    span: Span,
    class: Type,
    argument: Option<&'a Type>,
}

impl Operator<'_> {
    fn slot(&self, key: &str, form: Receiver, inputs: &[(&str, &Type)], result: Type, callee: TokenStream) -> Function {
        let parameter =
            |&(name, ty): &(&str, &Type)| Parameter { name: name.to_owned(), ty: ty.clone(), default: None };
        Function {
            receiver: Some((form, self.class.clone())),
            parameters: inputs.iter().map(parameter).collect(),
            delivery: if key == "geti" { Delivery::Property } else { Delivery::Plain },
            ..implied(self.name, Name::fixed(format!(".{key}"), self.name.span()), Role::Slot, result, callee)
        }
    }

    fn arithmetic(&self, key: &str, left: Option<&Type>) -> Function {
        let &Self { name, span, ref class, argument } = self;
        let method = Ident::new(&name.to_string().to_lowercase(), span);
        let (first, second) = left.map_or((class, argument.unwrap_or(class)), |left| (left, class));
        let of = quote_spanned!(span=> <#first as ::core::ops::#name<#second>>);
        let (operand, callee) = match (left, argument) {
            (Some(left), _) => (left.clone(), quote_spanned!(span=> (|__this, __left| #of::#method(__left, __this)))),
            (None, Some(right)) => (right.clone(), quote_spanned!(span=> #of::#method)),
            (None, None) => {
                let other = quote_spanned!(span=> <#class as ::core::clone::Clone>::clone(__other));
                (
                    parse_quote_spanned!(span=> &#class),
                    quote_spanned!(span=> (|__this, __other| #of::#method(__this, #other))),
                )
            }
        };
        let key = if left.is_some() { format!("r{key}") } else { key.to_owned() };
        self.slot(&key, Receiver::Copied, &[("other", &operand)], parse_quote_spanned!(span=> #of::Output), callee)
    }

    fn negation(&self) -> Function {
        let &Self { span, ref class, .. } = self;
        let of = quote_spanned!(span=> <#class as ::core::ops::Neg>);
        self.slot(
            "unm",
            Receiver::Copied,
            &[],
            parse_quote_spanned!(span=> #of::Output),
            quote_spanned!(span=> #of::neg),
        )
    }

    fn comparison(&self, by: &str, key: &str) -> Function {
        let &Self { span, ref class, argument, .. } = self;
        let (by, method, other) = (Ident::new(by, span), Ident::new(key, span), argument.unwrap_or(class));
        let callee = quote_spanned!(span=> <#class as ::core::cmp::#by<#other>>::#method);
        let result = parse_quote_spanned!(span=> ::core::primitive::bool);
        self.slot(key, Receiver::Shared, &[("other", &parse_quote_spanned!(span=> &#other))], result, callee)
    }

    fn display(&self) -> Function {
        let &Self { span, ref class, .. } = self;
        let callee = quote_spanned!(span=> __private::display::<#class>);
        self.slot("tostring", Receiver::Shared, &[], parse_quote_spanned!(span=> ::std::string::String), callee)
    }

    fn index(&self, index: &Type) -> Function {
        let &Self { span, ref class, .. } = self;
        let of = quote_spanned!(span=> <#class as ::core::ops::Index<#index>>);
        let (result, callee) = (quote_spanned!(span=> &#of::Output), quote_spanned!(span=> #of::index));
        self.slot("geti", Receiver::Shared, &[("index", index)], Type::Verbatim(result), callee)
    }

    fn index_mut(&self, index: &Type) -> Function {
        let &Self { span, ref class, .. } = self;
        let element = Type::Verbatim(quote_spanned!(span=> <#class as ::core::ops::Index<#index>>::Output));
        let place = quote_spanned!(span=> *<#class as ::core::ops::IndexMut<#index>>::index_mut(__this, __index));
        let callee = quote_spanned!(span=> (|__this, __index, __value| #place = __value));
        self.slot(
            "seti",
            Receiver::Exclusive,
            &[("index", index), ("value", &element)],
            parse_quote_spanned!(span=> ()),
            callee,
        )
    }
}
