//! A function or a constant, in an `impl` block or a module.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, GenericParam, Ident, Pat, PatType, ReceiverKind, ReturnType, Safety, Signature, Type,
    TypeParamBound, parse_quote, parse_quote_spanned,
};

use super::{closed, conditions, default, doc};
use crate::errors::Errors;
use crate::model::{Delivery, Function, OPERATORS, Parameter, Receiver, Role};
use crate::names::{Case, Name};
use crate::options::{self, Options, Place};
use crate::{check, types};

const SKIP: &str = "or hide it with `#[lua(skip)]`";

/// What surrounds a function.
pub struct Context<'a> {
    /// What goes in front of its name to call it.
    pub path: TokenStream,
    /// The `impl` block's type; none in a module.
    pub class: Option<&'a Type>,
    /// A module's style. A class's is applied later.
    pub case: Case,
    pub associated: Vec<(Ident, Type)>,
    pub chain: bool,
    /// Whether no other macro is still to rewrite it.
    pub is_final: bool,
    pub errors: &'a Errors,
}

impl Context<'_> {
    /// The function, if scripts are to see it and it has no mistake.
    pub fn function(
        &self,
        attributes: &[Attribute],
        is_public: bool,
        signature: &Signature,
        extra: &TokenStream,
    ) -> Option<Function> {
        self.errors.unless_any(|| {
            let mut options = Options::of_attributes(attributes, Place::Function, self.errors);
            if !options.exposes(is_public) {
                return None;
            }
            for option in ["constructor", "geti", "seti", "op", "chain", "virtual", "override"]
                .iter()
                .filter(|_| self.class.is_none())
            {
                options.forbid(option, &format!("`{option}` is for a class's function, under `#[lua_methods]`"));
            }
            self.check_header(signature);
            let (ident, path, conditions) = (&signature.ident, &self.path, conditions(attributes));
            let receiver = signature.inputs.first().and_then(|first| self.receiver(first));
            let typed = signature.inputs.iter().skip(usize::from(receiver.is_some()));
            let parameters: Vec<_> = typed
                .enumerate()
                .filter_map(|(place, input)| match input {
                    FnArg::Typed(typed) => Some(self.parameter(place, typed)),
                    FnArg::Receiver(_) => None,
                })
                .collect();
            let result = match &signature.output {
                ReturnType::Default => parse_quote_spanned!(ident.span()=> ()),
                ReturnType::Type(_, ty) => self.nameable(ty),
            };
            let (role, name) = self.role_and_name(&options, ident, receiver.is_some(), &result);
            let borrows =
                receiver.as_ref().is_some_and(|(form, _)| !matches!(form, Receiver::Copied | Receiver::Handle))
                    || parameters.iter().any(|parameter| types::may_borrow(&parameter.ty));
            let delivery = match iteration(&options, &result, borrows) {
                Some(iterator) => iterator,
                None if role == Role::Get || name.text == ".geti" => Delivery::Property,
                None if role == Role::Call && receiver.is_some() && (self.chain || options.has("chain")) => {
                    Delivery::Chain
                }
                None => Delivery::Plain,
            };
            let function = Function {
                name,
                role,
                receiver,
                parameters,
                result,
                delivery,
                is_const: signature.constness.is_some() && self.is_final && closed::are_inert(attributes),
                closed_if: None,
                is_async: signature.asyncness.is_some(),
                is_virtual: options.has("virtual") || options.has("override"),
                is_shadowable: options.has("shadowable"),
                overrides: options.has("override").then(|| ident.clone()),
                callee: quote_spanned!(types::at(ident)=> (#path #ident)),
                conditions: quote!(#conditions #extra),
                doc: doc(attributes),
                span: ident.span(),
            };
            check::signature(&function, &options, self.class, self.errors);
            check::asynchronous(&function, signature, self.errors);
            Some(function)
        })?
    }

    /// A constant, as a function that installing calls once.
    pub fn constant(
        &self,
        attributes: &[Attribute],
        is_public: bool,
        ident: &Ident,
        ty: &Type,
        extra: &TokenStream,
    ) -> Option<Function> {
        let options = Options::of_attributes(attributes, Place::Constant, self.errors);
        let (path, conditions) = (&self.path, conditions(attributes));
        let name = Name::of(&options, ident, Case::AsWritten);
        (options.exposes(is_public) && ident != "_").then(|| Function {
            delivery: Delivery::Constant,
            conditions: quote!(#conditions #extra),
            doc: doc(attributes),
            ..implied(ident, name, Role::Constant, self.nameable(ty), quote!((|| #path #ident)))
        })
    }

    fn check_header(&self, signature: &Signature) {
        if let Some(token) = signature.asyncness.filter(|_| !cfg!(feature = "async")) {
            self.errors.at(token, format!("to bind an `async fn`, turn on tolua-runtime's `async` feature, {SKIP}"));
        }
        if let Safety::Unsafe(token) = signature.safety {
            self.errors.at(
                token,
                format!("a script cannot keep an `unsafe fn`'s contract; wrap it in a safe function, {SKIP}"),
            );
        }
        if let Some(parameter) = signature.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_))) {
            self.errors.at(
                parameter,
                format!("Lua cannot choose a function's generic argument; bind a function with concrete types, {SKIP}"),
            );
        }
    }

    fn nameable(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        types::resolve_associated(&mut ty, &self.associated);
        types::erase_lifetimes(&mut ty);
        ty
    }

    /// `self` in any form, or a first parameter called `this`.
    pub fn receiver(&self, first: &FnArg) -> Option<(Receiver, Type)> {
        self.class?;
        let ty: Type = match first {
            FnArg::Receiver(receiver) => {
                if let Some(attribute) = receiver.attrs.iter().find(|it| options::is_ours(it)) {
                    self.errors.at(attribute, "`self` takes no options");
                }
                match &receiver.kind {
                    ReceiverKind::Reference(_, lifetime, mutability) => {
                        parse_quote_spanned!(receiver.self_token.span=> &#lifetime #mutability Self)
                    }
                    ReceiverKind::Typed(_, ty)
                        if types::is_named(types::referent(ty), &["Box", "Rc", "Arc", "Pin"]) =>
                    {
                        self.errors.at(
                            ty,
                            "the runtime owns the object, so it cannot be passed like this; take `&self`, `&mut self` \
                             or `this: &Obj<Self>`",
                        );
                        parse_quote!(&Self)
                    }
                    ReceiverKind::Typed(_, ty) => self.nameable(ty),
                    _ => parse_quote_spanned!(receiver.self_token.span=> Self),
                }
            }
            FnArg::Typed(typed) if parameter_name(&typed.pat).is_some_and(|it| it == "this") => {
                self.nameable(&typed.ty)
            }
            FnArg::Typed(_) => return None,
        };
        if types::is_static_reference(&ty) {
            self.errors.at(
                first,
                "the object is borrowed only for the call, so it cannot be `'static`; to keep it, take \
                 `this: Obj<Self>`",
            );
        }
        let class = types::referent(&ty);
        Some(match (types::bare(&ty), types::inside(class, &["Obj"])) {
            _ if types::is_mutable_reference(&ty) => (Receiver::Exclusive, class.clone()),
            (Type::Reference(_), Some(class)) => (Receiver::HandleRef, class.clone()),
            (_, Some(class)) => (Receiver::Handle, class.clone()),
            (Type::Reference(_), None) => (Receiver::Shared, class.clone()),
            _ => (Receiver::Copied, class.clone()),
        })
    }

    fn parameter(&self, place: usize, typed: &PatType) -> Parameter {
        if let Some(condition) = typed.attrs.iter().find(|it| it.path().is_ident("cfg")) {
            self.errors
                .at(condition, "a bound function's parameters cannot be conditional; put the `cfg` on the function");
        }
        let options = Options::of_attributes(&typed.attrs, Place::Parameter, self.errors);
        Parameter {
            name: parameter_name(&typed.pat).unwrap_or_else(|| format!("argument{}", place + 1)),
            ty: concrete(self.nameable(&typed.ty)),
            default: default(&options),
        }
    }

    fn role_and_name(&self, options: &Options<'_>, ident: &Ident, has_receiver: bool, result: &Type) -> (Role, Name) {
        let written = ident.unraw().to_string();
        let named = |text: &str| match options.text("name") {
            Some(name) => Name::literal(name),
            None => Name { text: self.case.apply(text), follows_class: self.class.is_some(), span: ident.span() },
        };
        let slot = |key: &str| (Role::Slot, Name::fixed(format!(".{key}"), ident.span()));
        let usual_constructor = ["new", "create"].into_iter().find(|usual| *usual == named(&written).text);
        let makes_class = self.class.is_some_and(|class| !has_receiver && types::is_class(types::made(result), class));
        if let Some(operator) = options.text("op") {
            if !OPERATORS.iter().any(|(name, _)| *name == operator.value()) {
                self.errors.at(operator, format!("unknown operator; {}", operator_advice(&operator.value())));
            }
            slot(&operator.value())
        } else if let Some(indexer) = ["geti", "seti"].into_iter().find(|indexer| options.has(indexer)) {
            slot(indexer)
        } else if options.has("get") {
            (Role::Get, named(written.strip_prefix("get_").unwrap_or(&written)))
        } else if options.has("set") {
            (Role::Set, named(written.strip_prefix("set_").unwrap_or(&written)))
        } else if options.has("constructor")
            || (self.class.is_some() && !has_receiver && usual_constructor.is_some_and(|it| it == "new" || makes_class))
        {
            (
                Role::Constructor,
                options
                    .text("name")
                    .map_or_else(|| Name::fixed(usual_constructor.unwrap_or("new"), ident.span()), Name::literal),
            )
        } else {
            (Role::Call, named(&written))
        }
    }
}

/// A function that no `fn` declares, with no `self` and no parameters. Errors point at `source`.
pub fn implied(source: &Ident, name: Name, role: Role, result: Type, callee: TokenStream) -> Function {
    Function {
        name,
        role,
        receiver: None,
        parameters: Vec::new(),
        result,
        delivery: Delivery::Plain,
        is_const: false,
        closed_if: None,
        is_async: false,
        is_virtual: false,
        is_shadowable: false,
        overrides: None,
        callee,
        conditions: quote!(),
        doc: quote!(""),
        span: source.span(),
    }
}

fn operator_advice(written: &str) -> String {
    const SYMBOLS: [(&str, &str); 11] = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "mod"),
        ("^", "pow"),
        ("..", "concat"),
        ("==", "eq"),
        ("<", "lt"),
        ("<=", "le"),
        ("#", "len"),
    ];
    let symbol = SYMBOLS.iter().find(|(symbol, _)| *symbol == written);
    options::advice(symbol.map_or(written.trim_start_matches(['_', '.']), |it| it.1), OPERATORS.iter().map(|it| it.0))
}

fn parameter_name(pattern: &Pat) -> Option<String> {
    let Pat::Ident(binding) = pattern else { return None };
    Some(binding.ident.unraw().to_string().trim_start_matches('_').to_owned())
}

/// The type to pass for `impl Into<T>`, `impl AsRef<T>` or `impl IntoIterator<Item = T>`.
fn concrete(ty: Type) -> Type {
    let listed = types::bound_segments(&ty)
        .any(|bound| bound.ident == "IntoIterator")
        .then(|| types::iterator_item(&ty))
        .flatten();
    let chosen = types::bound_segments(&ty).find_map(|bound| match types::first_argument(bound) {
        Some(target) if bound.ident == "Into" => Some(target.clone()),
        Some(target) if bound.ident == "AsRef" => Some(parse_quote_spanned!(ty.span()=> &#target)),
        _ => listed.map(|item| parse_quote_spanned!(ty.span()=> ::std::vec::Vec<#item>)),
    });
    chosen.unwrap_or(ty)
}

fn iteration(options: &Options<'_>, result: &Type, function_borrows: bool) -> Option<Delivery> {
    let fallible = types::success(result);
    let iterator = fallible.unwrap_or(result);
    let named = || {
        let written = types::at_one_span(iterator);
        let item = || parse_quote_spanned!(types::at(iterator)=> <#written as ::core::iter::IntoIterator>::Item);
        options.has("iter").then(item)
    };
    let item = types::iterator_item(iterator).cloned().or_else(named)?;
    let unboxed = types::inside(iterator, &["Box"]).unwrap_or(iterator);
    let lifetime = types::bounds(unboxed).find_map(|bound| match bound {
        TypeParamBound::Lifetime(lifetime) => Some(lifetime.ident != "static"),
        TypeParamBound::PreciseCapture(capture) => Some(types::text(capture).contains('\'')),
        _ => None,
    });
    let borrows = lifetime.unwrap_or(match types::bare(unboxed) {
        Type::ImplTrait(_) => function_borrows,
        Type::TraitObject(_) => false,
        named => function_borrows && types::may_borrow(named),
    });
    Some(Delivery::Iterator { item: Box::new(item), borrows, fallible: fallible.is_some() })
}
