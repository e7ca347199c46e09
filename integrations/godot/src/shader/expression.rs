//! The expressions of a translated function.

use naga::{
    AddressSpace, BinaryOperator, Expression, Handle, Literal, MathFunction, RelationalFunction, SampleLevel,
    Scalar, ScalarKind, TypeInner, UnaryOperator, VectorSize,
};

use super::{
    create_unsupported_error,
    module::{ModuleWriter, UniformAddress, format_member_name, format_numeric_type},
    statement::FunctionWriter,
};

const COMPONENT_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

/// The Compatibility renderer has neither `findLSB` nor `findMSB`.
const FIRST_TRAILING_BIT: &str = "uint first_trailing_bit(uint bits) {
\tfor (uint index = 0u; index < 32u; index++) {
\t\tif (((bits >> index) & 1u) != 0u) { return index; }
\t}
\treturn 4294967295u;
}";
const COUNT_LEADING_ZEROS: &str = "uint count_leading_zeros(uint bits) {
\tuint count = bits < 65536u ? 16u : 0u;
\tcount += (bits << count) < 16777216u ? 8u : 0u;
\tcount += (bits << count) < 268435456u ? 4u : 0u;
\tcount += (bits << count) < 1073741824u ? 2u : 0u;
\tcount += (bits << count) < 2147483648u ? 1u : 0u;
\treturn bits == 0u ? 32u : count;
}";

fn format_literal(literal: Literal) -> Result<String, String> {
    let text = match literal {
        Literal::F32(number) => format!("{number:?}"),
        Literal::U32(number) => format!("{number}u"),
        Literal::I32(number) => number.to_string(),
        Literal::Bool(flag) => flag.to_string(),
        _ => return Err(create_unsupported_error(literal)),
    };
    Ok(if text.starts_with('-') { format!("({text})") } else { text })
}

/// Joins the result of `format_term` for each component of a vector.
fn join_components(size: VectorSize, separator: &str, format_term: impl Fn(char) -> String) -> String {
    COMPONENT_NAMES[..size as usize].iter().copied().map(format_term).collect::<Vec<_>>().join(separator)
}

impl ModuleWriter<'_> {
    /// Writes the value of a module-scope constant, which naga has evaluated.
    fn format_constant(&mut self, handle: Handle<Expression>) -> Result<String, String> {
        let module = self.module;
        match &module.global_expressions[handle] {
            &Expression::Literal(literal) => format_literal(literal),
            &Expression::Constant(constant) => self.format_constant(module.constants[constant].init),
            &Expression::ZeroValue(ty) => self.format_zero_value(ty),
            Expression::Compose { ty, components } => {
                let values = components.iter().map(|&component| self.format_constant(component));
                let arguments = values.collect::<Result<Vec<_>, _>>()?.join(", ");
                Ok(format!("{}({arguments})", self.declare_type(*ty)?))
            }
            &Expression::Splat { size, value }
                if let Some(scalar) = self.info[value].inner_with(&module.types).scalar() =>
            {
                Ok(format!("{}({})", format_numeric_type(scalar, Some(size))?, self.format_constant(value)?))
            }
            expression => Err(create_unsupported_error(expression)),
        }
    }
}

impl FunctionWriter<'_, '_> {
    pub fn format_list(&mut self, handles: &[Handle<Expression>]) -> Result<String, String> {
        let values = handles.iter().map(|&handle| self.format_expression(handle));
        Ok(values.collect::<Result<Vec<_>, _>>()?.join(", "))
    }

    fn format_call(&mut self, name: &str, arguments: &[Handle<Expression>]) -> Result<String, String> {
        Ok(format!("{name}({})", self.format_list(arguments)?))
    }

    fn get_numeric_type(&self, handle: Handle<Expression>) -> Result<(Option<VectorSize>, Scalar), String> {
        let inner = self.get_type(handle);
        inner.vector_size_and_scalar().ok_or_else(|| create_unsupported_error(inner))
    }

    /// The type that `handle` has, or points to.
    fn get_value_type(&self, handle: Handle<Expression>) -> &TypeInner {
        match self.get_type(handle) {
            &TypeInner::Pointer { base, .. } => &self.writer.module.types[base].inner,
            inner => inner,
        }
    }

    /// The result is a primary expression: any operator in it is inside parentheses.
    pub fn format_expression(&mut self, handle: Handle<Expression>) -> Result<String, String> {
        if let Some(name) = self.variable_names.get(&handle) {
            return Ok(name.clone());
        }
        let module = self.writer.module;
        let expression = &self.function.expressions[handle];
        Ok(match *expression {
            Expression::Literal(literal) => format_literal(literal)?,
            Expression::Constant(constant) => self.writer.format_constant(module.constants[constant].init)?,
            Expression::ZeroValue(ty) => self.writer.format_zero_value(ty)?,
            Expression::FunctionArgument(index) => self.get_argument_name(index as usize),
            Expression::LocalVariable(local) => self.get_local_name(local),
            Expression::GlobalVariable(global)
                if module.global_variables[global].space == AddressSpace::Handle =>
            {
                module.global_variables[global].name.clone().unwrap_or_default()
            }
            Expression::Compose { ref components, .. } => {
                let type_name = self.declare_type_of(handle)?;
                self.format_call(&type_name, components)?
            }
            Expression::Splat { value, .. } => {
                let type_name = self.declare_type_of(handle)?;
                self.format_call(&type_name, &[value])?
            }
            Expression::Access { base, index } => {
                format!("{}[{}]", self.format_expression(base)?, self.format_expression(index)?)
            }
            Expression::AccessIndex { base, index } => {
                let member = match self.get_value_type(base) {
                    TypeInner::Struct { members, .. } => format_member_name(&members[index as usize]),
                    TypeInner::Vector { .. } => COMPONENT_NAMES[index as usize].into(),
                    inner => return Err(create_unsupported_error(inner)),
                };
                format!("{}.{member}", self.format_expression(base)?)
            }
            Expression::Swizzle { size, vector, pattern } => {
                let components =
                    pattern[..size as usize].iter().map(|&index| COMPONENT_NAMES[index as usize]);
                format!("{}.{}", self.format_expression(vector)?, String::from_iter(components))
            }
            Expression::Load { pointer }
                if self.get_type(pointer).pointer_space() == Some(AddressSpace::Uniform) =>
            {
                let address = self.resolve_uniform_address(pointer)?;
                match self.info[handle].ty.handle() {
                    Some(ty) => self.writer.format_uniform_load(&address, ty)?,
                    None => self.writer.format_numeric_load(&address, self.get_type(handle))?,
                }
            }
            Expression::Load { pointer } => self.format_expression(pointer)?,
            Expression::ImageLoad {
                image,
                coordinate,
                array_index: None,
                sample: None,
                level: Some(level),
            } => {
                let [image, coordinate, level] =
                    [image, coordinate, level].map(|part| self.format_expression(part));
                format!("texelFetch({}, ivec2({}), int({}))", image?, coordinate?, level?)
            }
            Expression::ImageSample {
                image,
                coordinate,
                array_index: Some(layer),
                level: SampleLevel::Exact(level),
                gather: None,
                offset: None,
                depth_ref: None,
                ..
            } => {
                let [image, coordinate, layer, level] =
                    [image, coordinate, layer, level].map(|part| self.format_expression(part));
                format!(
                    "decode_{0}(textureLod({0}, vec3({1}, float({2})), {3}))",
                    image?, coordinate?, layer?, level?
                )
            }
            Expression::Unary { op, expr } => {
                let operator = match op {
                    UnaryOperator::Negate => "-",
                    UnaryOperator::BitwiseNot => "~",
                    UnaryOperator::LogicalNot if self.get_numeric_type(expr)?.0.is_some() => "not",
                    UnaryOperator::LogicalNot => "!",
                };
                format!("({operator}({}))", self.format_expression(expr)?)
            }
            Expression::Binary { op, left, right } => self.format_binary(op, left, right)?,
            Expression::Select { condition, accept, reject } => {
                self.format_select(condition, accept, reject)?
            }
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                self.format_call("all", &[argument])?
            }
            Expression::Relational { fun: RelationalFunction::Any, argument } => {
                self.format_call("any", &[argument])?
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                self.format_math(fun, &Vec::from_iter([Some(arg), arg1, arg2, arg3].into_iter().flatten()))?
            }
            Expression::As { expr, kind, convert } => {
                let name = match (convert, self.get_numeric_type(expr)?.1.kind, kind) {
                    (None, ScalarKind::Float, ScalarKind::Sint) => "floatBitsToInt".into(),
                    (None, ScalarKind::Float, ScalarKind::Uint) => "floatBitsToUint".into(),
                    (None, ScalarKind::Sint, ScalarKind::Float) => "intBitsToFloat".into(),
                    (None, ScalarKind::Uint, ScalarKind::Float) => "uintBitsToFloat".into(),
                    _ => self.declare_type_of(handle)?,
                };
                self.format_call(&name, &[expr])?
            }
            _ => return Err(create_unsupported_error(expression)),
        })
    }

    fn resolve_uniform_address(&mut self, pointer: Handle<Expression>) -> Result<UniformAddress, String> {
        match self.function.expressions[pointer] {
            Expression::GlobalVariable(block) => {
                Ok(UniformAddress { block, byte_offset: 0, row_terms: String::new() })
            }
            Expression::AccessIndex { base, index } => {
                let byte_count = match self.get_value_type(base) {
                    TypeInner::Struct { members, .. } => members[index as usize].offset,
                    TypeInner::Array { stride, .. } => index * stride,
                    TypeInner::Vector { scalar, .. } => index * u32::from(scalar.width),
                    inner => return Err(create_unsupported_error(inner)),
                };
                Ok(self.resolve_uniform_address(base)?.add_bytes(byte_count))
            }
            Expression::Access { base, index }
                if let &TypeInner::Array { stride, .. } = self.get_value_type(base) =>
            {
                Ok(self.resolve_uniform_address(base)?.add_index(&self.format_expression(index)?, stride))
            }
            ref expression => Err(create_unsupported_error(expression)),
        }
    }

    fn format_binary(
        &mut self,
        operator: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<String, String> {
        use BinaryOperator as Operator;
        let (size, scalar) = self.get_numeric_type(left)?;
        let (is_vector, is_bool) = (size.is_some(), scalar == Scalar::BOOL);
        let symbol = match operator {
            Operator::Equal if is_vector => return self.format_call("equal", &[left, right]),
            Operator::NotEqual if is_vector => return self.format_call("notEqual", &[left, right]),
            Operator::Less if is_vector => return self.format_call("lessThan", &[left, right]),
            Operator::LessEqual if is_vector => return self.format_call("lessThanEqual", &[left, right]),
            Operator::Greater if is_vector => return self.format_call("greaterThan", &[left, right]),
            Operator::GreaterEqual if is_vector => {
                return self.format_call("greaterThanEqual", &[left, right]);
            }
            // GLSL's `mod` has the sign of the divisor, and WGSL's `%` that of the dividend.
            Operator::Modulo if scalar == Scalar::F32 => {
                return Err(create_unsupported_error("`%` on floats"));
            }
            _ if is_vector && is_bool => return Err(create_unsupported_error("logic on vectors")),
            Operator::And | Operator::LogicalAnd if is_bool => "&&",
            Operator::InclusiveOr | Operator::LogicalOr if is_bool => "||",
            Operator::And | Operator::LogicalAnd => "&",
            Operator::InclusiveOr | Operator::LogicalOr => "|",
            Operator::ExclusiveOr => "^",
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Modulo => "%",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterEqual => ">=",
            Operator::ShiftLeft => "<<",
            Operator::ShiftRight => ">>",
        };
        Ok(format!("({} {symbol} {})", self.format_expression(left)?, self.format_expression(right)?))
    }

    fn format_select(
        &mut self,
        condition: Handle<Expression>,
        accept: Handle<Expression>,
        reject: Handle<Expression>,
    ) -> Result<String, String> {
        let (Some(size), _) = self.get_numeric_type(condition)? else {
            let [condition, accept, reject] =
                [condition, accept, reject].map(|part| self.format_expression(part));
            return Ok(format!("({} ? {} : {})", condition?, accept?, reject?));
        };
        let (value_type, mask_type) = (self.declare_type_of(accept)?, self.declare_type_of(condition)?);
        let name = format!("select_{value_type}");
        self.writer.declare(&name, |_| {
            let components = join_components(size, ", ", |axis| format!("mask.{axis} ? a.{axis} : b.{axis}"));
            let parameters = format!("{mask_type} mask, {value_type} a, {value_type} b");
            Ok(format!("{value_type} {name}({parameters}) {{\n\treturn {value_type}({components});\n}}"))
        })?;
        self.format_call(&name, &[condition, accept, reject])
    }

    fn format_math(
        &mut self,
        function: MathFunction,
        arguments: &[Handle<Expression>],
    ) -> Result<String, String> {
        use MathFunction as Math;
        let (size, scalar) = self.get_numeric_type(arguments[0])?;
        let is_uint = (size, scalar) == (None, Scalar::U32);
        let name = match function {
            Math::Saturate => return Ok(format!("clamp({}, 0.0, 1.0)", self.format_list(arguments)?)),
            Math::Dot if let Some(size) = size.filter(|_| scalar != Scalar::F32) => {
                let (vector_type, scalar_type) =
                    (format_numeric_type(scalar, Some(size))?, format_numeric_type(scalar, None)?);
                let name = format!("dot_{vector_type}");
                let sum = join_components(size, " + ", |axis| format!("a.{axis} * b.{axis}"));
                self.writer.declare(&name, |_| {
                    Ok(format!(
                        "{scalar_type} {name}({vector_type} a, {vector_type} b) {{\n\treturn {sum};\n}}"
                    ))
                })?
            }
            Math::FirstTrailingBit if is_uint => {
                self.writer.declare("first_trailing_bit", |_| Ok(FIRST_TRAILING_BIT.into()))?
            }
            Math::CountLeadingZeros if is_uint => {
                self.writer.declare("count_leading_zeros", |_| Ok(COUNT_LEADING_ZEROS.into()))?
            }
            Math::Atan2 => "atan".into(),
            Math::Round => "roundEven".into(),
            // These have the same name in both languages, apart from letter case.
            Math::Abs
            | Math::Min
            | Math::Max
            | Math::Clamp
            | Math::Cos
            | Math::Sin
            | Math::Tan
            | Math::Acos
            | Math::Asin
            | Math::Atan
            | Math::Ceil
            | Math::Floor
            | Math::Fract
            | Math::Trunc
            | Math::Exp
            | Math::Exp2
            | Math::Log
            | Math::Log2
            | Math::Pow
            | Math::Dot
            | Math::Cross
            | Math::Distance
            | Math::Length
            | Math::Normalize
            | Math::Reflect
            | Math::Sign
            | Math::Mix
            | Math::Step
            | Math::SmoothStep
            | Math::Sqrt
            | Math::InverseSqrt => format!("{function:?}").to_lowercase(),
            _ => return Err(create_unsupported_error(function)),
        };
        self.format_call(&name, arguments)
    }
}
