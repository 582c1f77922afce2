//! Recognises a function that can neither reach Lua nor panic, which `LuaJIT` may call from compiled code.
//!
//! Such a body only reads and assigns primitive fields, does arithmetic on floats, and compares. Syntax cannot show
//! that `self.x` is primitive, or that `+` runs no code of the user's, so the result is a list of claims about types
//! for the runtime to verify. Anything unknown makes the function an ordinary one.

use std::collections::HashMap;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, BinOp, Block, Expr, ExprMethodCall, FnArg, Ident, Lit, Member, Pat, Signature, Stmt, Type, UnOp};

use crate::model::{Claim, Operand, Primitive};
use crate::types;

/// Any other attribute may be a macro that rewrites the body.
const INERT: [&str; 12] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "inline",
    "lua",
    "must_use",
    "track_caller",
    "warn",
];

const PRIMITIVES: [&str; 13] =
    ["bool", "f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

/// Inherent methods, which no trait can hide, that never panic and give their receiver's type.
const FLOAT_METHODS: [&str; 19] = [
    "abs",
    "atan2",
    "ceil",
    "cos",
    "floor",
    "fract",
    "hypot",
    "max",
    "min",
    "mul_add",
    "powf",
    "powi",
    "rem_euclid",
    "round",
    "signum",
    "sin",
    "sqrt",
    "to_degrees",
    "to_radians",
];
const INTEGER_METHODS: [&str; 6] =
    ["saturating_add", "saturating_mul", "saturating_sub", "wrapping_add", "wrapping_mul", "wrapping_sub"];

pub fn are_inert(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|attribute| INERT.iter().any(|name| attribute.path().is_ident(name)))
}

/// What must hold for the function to be closed, unless it plainly is not.
pub fn claims(
    attributes: &[Attribute],
    signature: &Signature,
    block: &Block,
    has_receiver: bool,
) -> Option<Vec<Claim>> {
    // An attribute in the body may take out what a claim would be about.
    if !are_inert(attributes) || block.to_token_stream().to_string().contains('#') {
        return None;
    }
    let mut body = Body { this: None, locals: HashMap::new(), claims: Vec::new() };
    for (place, input) in signature.inputs.iter().enumerate() {
        match input {
            FnArg::Receiver(receiver) => body.this = Some(receiver.self_token.into()),
            FnArg::Typed(typed) if has_receiver && place == 0 => body.this = Some(binding(&typed.pat)?.clone()),
            FnArg::Typed(typed) => {
                let operand = body.named(&typed.ty)?;
                body.declare(&typed.pat, operand)?;
            }
        }
    }
    body.block(block)?;
    Some(body.claims)
}

fn binding(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => Some(&it.ident),
        _ => None,
    }
}

fn is_name(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(it) => is_name(&it.expr),
        Expr::Group(it) => is_name(&it.expr),
        other => matches!(other, Expr::Path(_)),
    }
}

/// What has the type of an expression that is known to be primitive or `()`, if anything is known to.
type Like = Option<Operand>;

struct Body {
    this: Option<Ident>,
    locals: HashMap<Ident, Like>,
    claims: Vec<Claim>,
}

impl Body {
    fn claim(&mut self, operand: Operand, is: Primitive) -> Operand {
        self.claims.push(Claim { operand: operand.clone(), is });
        operand
    }

    fn named(&mut self, ty: &Type) -> Option<Like> {
        let is_primitive = PRIMITIVES.contains(&types::text(ty).as_str());
        is_primitive.then(|| Some(self.claim(Operand::Type(ty.clone().into()), Primitive::Any)))
    }

    /// Scopes are not followed, so a name may be declared only once.
    fn declare(&mut self, pattern: &Pat, like: Like) -> Option<()> {
        match pattern {
            Pat::Wild(_) => Some(()),
            Pat::Type(typed) => self.named(&typed.ty).and_then(|like| self.declare(&typed.pat, like)),
            _ => {
                let name = binding(pattern).filter(|name| self.this.as_ref() != Some(name))?;
                self.locals.insert(name.unraw(), like).is_none().then_some(())
            }
        }
    }

    fn block(&mut self, block: &Block) -> Option<()> {
        block.stmts.iter().try_for_each(|statement| match statement {
            Stmt::Expr(expression, _) => self.expression(expression).map(drop),
            Stmt::Local(local) => {
                let like = self.expression(&local.init.as_ref().filter(|it| it.diverge.is_none())?.expr)?;
                self.declare(&local.pat, like)
            }
            _ => None,
        })
    }

    fn expression(&mut self, expression: &Expr) -> Option<Like> {
        match expression {
            Expr::Paren(it) => self.expression(&it.expr),
            Expr::Group(it) => self.expression(&it.expr),
            Expr::Lit(it) => matches!(it.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)).then_some(None),
            Expr::Path(it) => self.locals.get(&it.path.get_ident().filter(|_| it.qself.is_none())?.unraw()).cloned(),
            Expr::Field(_) => self.fields(expression).map(|way| Some(self.claim(Operand::Field(way), Primitive::Any))),
            Expr::Cast(it) => self.operand(&it.expr).and_then(|_| self.named(&it.ty)),
            Expr::Unary(it) => match (&it.op, &*it.expr) {
                (UnOp::Not(_), inner) | (UnOp::Neg(_), inner @ Expr::Lit(_)) => self.expression(inner),
                (UnOp::Neg(_), inner) => self.operand(inner)?.map(|like| Some(self.claim(like, Primitive::Float))),
                _ => None,
            },
            Expr::Binary(it) => self.binary(&it.left, it.op, &it.right),
            Expr::MethodCall(it) => self.method(it),
            Expr::Assign(it) => [&it.left, &it.right].into_iter().try_for_each(|side| self.each(side)).map(|()| None),
            Expr::Block(it) => self.block(&it.block).map(|()| None),
            Expr::If(it) => {
                let otherwise = it.else_branch.iter().map(|(_, branch)| &**branch);
                otherwise.chain([&*it.cond]).try_for_each(|part| self.expression(part).map(drop))?;
                self.block(&it.then_branch).map(|()| None)
            }
            Expr::Return(it) => it.expr.as_ref().map_or(Some(None), |result| self.expression(result)),
            _ => None,
        }
    }

    /// One side of an assignment, which may be a tuple.
    fn each(&mut self, side: &Expr) -> Option<()> {
        match side {
            Expr::Tuple(tuple) => tuple.elems.iter().try_for_each(|element| self.expression(element).map(drop)),
            _ => self.expression(side).map(drop),
        }
    }

    /// An expression where a constant may stand too: elsewhere, a path's type is often left to inference.
    fn operand(&mut self, expression: &Expr) -> Option<Like> {
        let Expr::Path(it) = expression else { return self.expression(expression) };
        let names: Vec<_> = it.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let (last, first) = (names.last()?, names[0].as_str());
        let is_constant = *last == last.to_uppercase()
            && it.qself.is_none()
            && (names.len() == 1 || ["std", "core"].contains(&first) || PRIMITIVES.contains(&first));
        self.expression(expression)
            .or_else(|| is_constant.then(|| Some(self.claim(Operand::Constant(it.path.clone()), Primitive::Any))))
    }

    fn fields(&self, expression: &Expr) -> Option<Vec<Member>> {
        match expression {
            Expr::Path(it) => (it.qself.is_none() && it.path.is_ident(self.this.as_ref()?)).then(Vec::new),
            Expr::Field(it) => Some(self.fields(&it.base)?.into_iter().chain([it.member.clone()]).collect()),
            _ => None,
        }
    }

    fn binary(&mut self, left: &Expr, operator: BinOp, right: &Expr) -> Option<Like> {
        let symbol = operator.to_token_stream().to_string();
        match symbol.as_str() {
            // On integers these can panic. Both sides of a primitive's operator have one type.
            "+" | "-" | "*" | "/" | "%" | "+=" | "-=" | "*=" | "/=" | "%=" => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                let like = self.claim(left.or(right)?, Primitive::Float);
                Some((!symbol.ends_with('=')).then_some(like))
            }
            "<<" | ">>" | "<<=" | ">>=" => None,
            _ => self.expression(left).and(self.expression(right)).map(|_| None),
        }
    }

    fn method(&mut self, call: &ExprMethodCall) -> Option<Like> {
        let name = call.method.to_string();
        let lists = [(Primitive::Float, &FLOAT_METHODS[..]), (Primitive::Integer, &INTEGER_METHODS[..])];
        let (primitive, _) = lists.into_iter().find(|(_, names)| names.contains(&name.as_str()))?;
        // What looks like a local may be a function, out of the local's scope or by macro hygiene, with any method.
        let receiver = self.expression(Some(&*call.receiver).filter(|receiver| !is_name(receiver))?)??;
        call.args.iter().try_for_each(|argument| self.operand(argument).map(drop))?;
        Some(Some(self.claim(receiver, primitive)))
    }
}
