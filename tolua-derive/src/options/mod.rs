//! Reads `#[lua(...)]`, and reports every option that is unknown, malformed, misplaced or contradictory.

mod table;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, LitInt, LitStr, Meta, Path, Token, Type};

pub use self::table::Place;
use self::table::{ALIASES, EXCLUDES, EXCLUSIVE, Form, NEEDS, OPTIONS, Spec};
use crate::errors::Errors;

enum Value {
    None,
    Text(LitStr),
    Integer(LitInt),
    Type(Box<Type>),
    Expression(Box<Expr>),
    List(TokenStream),
}

pub struct Options<'a> {
    given: Vec<(Ident, Value)>,
    /// Options that were reported and dropped.
    refused: Vec<Ident>,
    place: Place,
    errors: &'a Errors,
}

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("lua")
}

/// The candidate that `written` is most likely a slip for.
fn nearest<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distances = candidates.map(|it| (strsim::damerau_levenshtein(&written.to_lowercase(), &it.to_lowercase()), it));
    distances
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= (written.len() / 3).max(1))
        .map(|(_, it)| it)
}

/// "did you mean", or else the whole list.
pub fn advice<'a>(written: &str, candidates: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(written, candidates.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected {}", alternatives(candidates.map(|it| format!("`{it}`")).collect())),
    }
}

/// "a, b or c".
fn alternatives(mut words: Vec<String>) -> String {
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} or {last}", words.join(", ")) }
}

impl<'a> Options<'a> {
    pub fn of_attributes(attributes: &[Attribute], place: Place, errors: &'a Errors) -> Self {
        let lists = attributes.iter().filter(|it| is_ours(it)).filter_map(|attribute| {
            let Meta::List(list) = &attribute.meta else {
                errors.at(attribute, "options go in parentheses: `#[lua(...)]`");
                return None;
            };
            Some(list.tokens.clone())
        });
        Self::of_lists(lists, place, errors)
    }

    pub fn of_lists(lists: impl IntoIterator<Item = TokenStream>, place: Place, errors: &'a Errors) -> Self {
        let mut options = Self { given: Vec::new(), refused: Vec::new(), place, errors };
        for list in lists {
            if let Err(error) = (|input: ParseStream<'_>| options.parse_list(input)).parse2(list) {
                errors.push(error);
            }
        }
        options.check_combinations();
        options
    }

    fn parse_list(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        while !input.is_empty() {
            match Ident::parse_any(input) {
                Ok(key) => self.parse_one(&key.unraw(), input),
                Err(error) => self.errors.at_span(error.span(), "expected the name of an option"),
            }
            while !input.is_empty() && !input.peek(Token![,]) {
                input.parse::<TokenTree>()?;
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    }

    /// A misspelt or malformed option still counts as given, so that its absence causes no further message.
    fn parse_one(&mut self, key: &Ident, input: ParseStream<'_>) {
        let Some(spec) = self.spec(key) else { return self.refused.push(key.clone()) };
        let ahead = input.fork();
        let value = parse_value(spec.form, &ahead).ok().filter(|_| ahead.is_empty() || ahead.peek(Token![,]));
        if value.is_some() {
            input.advance_to(&ahead);
        } else if key == spec.name {
            self.errors.at(key, format!("write this option as `{}`", spec.example));
        }
        if spec.form == Form::List || !self.has(spec.name) {
            let value = value.or_else(|| quoted_type(input).filter(|_| spec.form == Form::Type));
            self.given.push((Ident::new(spec.name, key.span()), value.unwrap_or(Value::None)));
        } else if key == spec.name {
            self.errors.at(key, format!("`{key}` is given twice; keep one"));
        }
    }

    /// The option that `key` names. If there is none here, reports that and gives the one that was probably meant.
    fn spec(&self, key: &Ident) -> Option<&'static Spec> {
        let (written, noun) = (key.to_string(), self.place.noun());
        let named = |name: &str| OPTIONS.iter().find(|spec| spec.name == name);
        let goes_here = |spec: &&Spec| spec.places.contains(&self.place);
        if let Some(spec) = named(&written) {
            if !goes_here(&spec) {
                let places = alternatives(spec.places.iter().map(|place| place.noun().to_owned()).collect());
                self.errors.at(key, format!("`{key}` does not go on {noun}; it goes on {places}"));
            }
            return Some(spec).filter(goes_here);
        }
        let here = OPTIONS.iter().filter(goes_here).map(|spec| spec.name);
        let alias = ALIASES.iter().find(|(alias, ours)| *alias == written && here.clone().any(|it| it == *ours));
        let meant = alias.map_or(written.as_str(), |it| it.1);
        self.errors.at(key, format!("unknown option `{key}` on {noun}; {}", advice(meant, here.clone())));
        named(nearest(meant, here)?)
    }

    /// Of two options that contradict each other the later one is dropped, so that the rest makes sense.
    fn check_combinations(&mut self) {
        for (key, value) in std::mem::take(&mut self.given) {
            let clash = self
                .given
                .iter()
                .find_map(|(earlier, _)| Some((earlier, contradiction(&earlier.to_string(), &key.to_string())?)));
            match clash {
                Some((earlier, why)) => {
                    self.errors.at(&key, format!("`{key}` contradicts `{earlier}`: {why}; remove one of them"));
                    self.refused.push(key);
                }
                None => self.given.push((key, value)),
            }
        }
        for &(place, option, needed) in NEEDS {
            if self.place == place && !needed.iter().any(|needed| self.mentions(needed)) {
                let needed = alternatives(needed.iter().map(|needed| format!("`{needed}`")).collect());
                self.forbid(option, &format!("`{option}` on {} needs {needed} beside it", place.noun()));
            }
        }
    }

    /// Reports the option if it is given, and then acts as if it were not.
    pub fn forbid(&mut self, name: &str, message: &str) {
        if let Some(span) = self.span(name) {
            self.errors.at_span(span, message);
            self.given.retain(|(key, _)| key != name);
            self.refused.push(Ident::new(name, span));
        }
    }

    /// Whether the option was written, even if it was then refused.
    pub fn mentions(&self, name: &str) -> bool {
        self.has(name) || self.refused.iter().any(|key| key == name)
    }

    /// Whether an option was refused, which leaves it unclear what the item is meant to be.
    pub fn is_in_doubt(&self) -> bool {
        !self.refused.is_empty()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.given.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn span(&self, name: &str) -> Option<Span> {
        self.given.iter().find(|(key, _)| key == name).map(|(key, _)| key.span())
    }

    pub fn has(&self, name: &str) -> bool {
        self.span(name).is_some()
    }

    /// Whether scripts see the member: it is public, or has been given an option.
    pub fn exposes(&self, is_public: bool) -> bool {
        !self.has("skip") && (is_public || !self.given.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<&LitStr> {
        if let Value::Text(text) = self.value(name)? { Some(text) } else { None }
    }

    pub fn integer(&self, name: &str) -> Option<&LitInt> {
        if let Value::Integer(integer) = self.value(name)? { Some(integer) } else { None }
    }

    pub fn ty(&self, name: &str) -> Option<&Type> {
        if let Value::Type(ty) = self.value(name)? { Some(ty) } else { None }
    }

    pub fn expression(&self, name: &str) -> Option<&Expr> {
        if let Value::Expression(expression) = self.value(name)? { Some(expression) } else { None }
    }

    /// The items of every list with that name.
    pub fn list<T>(&self, name: &str, item: fn(ParseStream<'_>) -> syn::Result<T>) -> Vec<T> {
        let lists = self.given.iter().filter(|(key, _)| key == name).filter_map(|(_, value)| {
            let Value::List(tokens) = value else { return None };
            let parser = |input: ParseStream<'_>| Punctuated::<T, Token![,]>::parse_terminated_with(input, item);
            parser.parse2(tokens.clone()).map_err(|error| self.errors.push(error)).ok()
        });
        lists.flatten().collect()
    }
}

fn contradiction(one: &str, other: &str) -> Option<&'static str> {
    if one == other {
        return None;
    }
    let exclusive = EXCLUSIVE.iter().find(|(group, _)| group.contains(&one) && group.contains(&other));
    let excludes = EXCLUDES
        .iter()
        .find(|(first, rest, _)| (*first == one && rest.contains(&other)) || (*first == other && rest.contains(&one)));
    // A virtual method can be kept from scripts, and still be dispatched in Rust.
    let dispatches = [one, other].iter().any(|option| ["virtual", "override"].contains(option));
    let skips = ((one == "skip" || other == "skip") && !dispatches).then_some("a skipped item is not bound at all");
    exclusive.map(|it| it.1).or(excludes.map(|it| it.2)).or(skips)
}

/// `= "Type"`, as serde would have it.
fn quoted_type(input: ParseStream<'_>) -> Option<Value> {
    input.parse::<Token![=]>().ok()?;
    input.parse::<LitStr>().ok()?.parse().ok().map(Value::Type)
}

fn parse_value(form: Form, input: ParseStream<'_>) -> syn::Result<Value> {
    if form == Form::List {
        let TokenTree::Group(group) = input.parse()? else { return Err(input.error("no list")) };
        return Ok(Value::List(group.stream()));
    } else if form == Form::Flag || (form == Form::MaybeExpression && !input.peek(Token![=])) {
        return Ok(Value::None);
    }
    input.parse::<Token![=]>()?;
    Ok(match form {
        Form::Text => Value::Text(input.parse()?),
        Form::Integer => Value::Integer(input.parse()?),
        Form::Type => Value::Type(input.parse()?),
        Form::Path => Value::Type(Box::new(Type::Verbatim(input.call(Path::parse_mod_style)?.into_token_stream()))),
        _ => Value::Expression(input.parse()?),
    })
}
