//! The signature and the statements of a translated function.

use std::collections::HashMap;

use naga::{
    Block, Expression, Function, Handle, Statement, TypeInner, proc::TypeResolution, valid::FunctionInfo,
};

use super::{
    create_unsupported_error,
    module::{ModuleWriter, format_numeric_type},
};

/// Each variable's name has a numbered suffix, because Godot forbids a local that shadows any other name.
pub struct FunctionWriter<'a, 'b> {
    pub writer: &'b mut ModuleWriter<'a>,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    /// The variables that hold evaluated expressions. Every other expression is written where it is used.
    pub variable_names: HashMap<Handle<Expression>, String>,
    text: String,
    indent_level: usize,
}

fn has_continue(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Continue => true,
        Statement::Block(inner) => has_continue(inner),
        Statement::If { accept, reject, .. } => has_continue(accept) || has_continue(reject),
        _ => false,
    })
}

impl<'a, 'b> FunctionWriter<'a, 'b> {
    pub fn new(writer: &'b mut ModuleWriter<'a>, handle: Handle<Function>) -> Self {
        let (function, info) = (&writer.module.functions[handle], &writer.info[handle]);
        Self { writer, function, info, variable_names: HashMap::new(), text: String::new(), indent_level: 1 }
    }

    pub fn format_function(mut self, name: &str) -> Result<String, String> {
        let function = self.function;
        let mut parameters = Vec::new();
        for (index, argument) in function.arguments.iter().enumerate() {
            parameters.push(format!(
                "{} {}",
                self.writer.declare_type(argument.ty)?,
                self.get_argument_name(index)
            ));
        }
        for (handle, local) in function.local_variables.iter() {
            let value = match local.init {
                Some(init) => self.format_expression(init)?,
                None => self.writer.format_zero_value(local.ty)?,
            };
            let type_name = self.writer.declare_type(local.ty)?;
            self.write_line(format!("{type_name} {} = {value};", self.get_local_name(handle)));
        }
        self.write_block(&function.body)?;
        let result_type = match &function.result {
            Some(result) => self.writer.declare_type(result.ty)?,
            None => "void".into(),
        };
        Ok(format!("{result_type} {name}({}) {{\n{}}}", parameters.join(", "), self.text))
    }

    pub fn get_argument_name(&self, index: usize) -> String {
        format!("{}_a{index}", self.function.arguments[index].name.as_deref().unwrap_or("argument"))
    }

    pub fn get_local_name(&self, handle: Handle<naga::LocalVariable>) -> String {
        let name = self.function.local_variables[handle].name.as_deref().unwrap_or("local");
        format!("{name}_l{}", handle.index())
    }

    pub fn get_type(&self, handle: Handle<Expression>) -> &'a TypeInner {
        self.info[handle].ty.inner_with(&self.writer.module.types)
    }

    pub fn declare_type_of(&mut self, handle: Handle<Expression>) -> Result<String, String> {
        match &self.info[handle].ty {
            &TypeResolution::Handle(ty) => self.writer.declare_type(ty),
            TypeResolution::Value(inner) => {
                let (size, scalar) =
                    inner.vector_size_and_scalar().ok_or_else(|| create_unsupported_error(inner))?;
                format_numeric_type(scalar, size)
            }
        }
    }

    fn write_line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "\t".repeat(self.indent_level), line.as_ref());
    }

    fn write_variable(&mut self, handle: Handle<Expression>, value: &str) -> Result<(), String> {
        let name = self.function.named_expressions.get(&handle).map_or("value", String::as_str);
        let name = format!("{name}_e{}", handle.index());
        let type_name = self.declare_type_of(handle)?;
        self.write_line(format!("{type_name} {name} = {value};"));
        self.variable_names.insert(handle, name);
        Ok(())
    }

    /// Whether `handle` is evaluated into a variable: if it has several uses, or reads a local that may then change.
    fn needs_variable(&self, handle: Handle<Expression>) -> bool {
        let is_local_load = matches!(self.function.expressions[handle], Expression::Load { pointer }
            if self.get_type(pointer).pointer_space() == Some(naga::AddressSpace::Function));
        let is_shared =
            self.info[handle].ref_count > 1 || self.function.named_expressions.contains_key(&handle);
        is_local_load || is_shared && self.get_type(handle).pointer_space().is_none()
    }

    fn write_scope(
        &mut self,
        header: &str,
        write_body: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        self.write_line(format!("{header} {{"));
        self.indent_level += 1;
        write_body(self)?;
        self.indent_level -= 1;
        self.write_line("}");
        Ok(())
    }

    fn write_block(&mut self, block: &Block) -> Result<(), String> {
        block.iter().try_for_each(|statement| self.write_statement(statement))
    }

    fn write_statement(&mut self, statement: &Statement) -> Result<(), String> {
        match statement {
            Statement::Emit(range) => {
                for handle in range.clone() {
                    if self.needs_variable(handle) {
                        let value = self.format_expression(handle)?;
                        self.write_variable(handle, &value)?;
                    }
                }
            }
            // Names are unique within the function, so a nested block needs no scope.
            Statement::Block(block) => self.write_block(block)?,
            Statement::If { condition, accept, reject } => {
                let header = format!("if ({})", self.format_expression(*condition)?);
                self.write_scope(&header, |writer| writer.write_block(accept))?;
                if !reject.is_empty() {
                    self.write_scope("else", |writer| writer.write_block(reject))?;
                }
            }
            Statement::Loop { body, continuing, break_if: None } => {
                // A `continue` would skip the `continuing` block.
                if has_continue(body) && !continuing.is_empty() {
                    return Err(create_unsupported_error("`continue` in a `for` loop"));
                }
                self.write_scope("while (true)", |writer| {
                    writer.write_block(body)?;
                    writer.write_block(continuing)
                })?;
            }
            Statement::Break => self.write_line("break;"),
            Statement::Continue => self.write_line("continue;"),
            Statement::Return { value: None } => self.write_line("return;"),
            Statement::Return { value: Some(value) } => {
                let value = self.format_expression(*value)?;
                self.write_line(format!("return {value};"));
            }
            Statement::Store { pointer, value } => {
                let line =
                    format!("{} = {};", self.format_expression(*pointer)?, self.format_expression(*value)?);
                self.write_line(line);
            }
            Statement::Call { function, arguments, result } => {
                let call =
                    format!("{}({})", self.writer.declare_function(*function)?, self.format_list(arguments)?);
                match result {
                    Some(result) => self.write_variable(*result, &call)?,
                    None => self.write_line(call + ";"),
                }
            }
            _ => return Err(create_unsupported_error(statement)),
        }
        Ok(())
    }
}
