// Checks a JSON value against a TypeScript type from a vendor's package.

import ts from "typescript";

export type Json = null | boolean | number | string | Json[] | { [name: string]: Json };

export interface Rules {
  checker: ts.TypeChecker;
  /** Whether a field that the type requires must be there. A fake's reply leaves many out. */
  needsRequired: boolean;
  /** The type that an object names in its `type` field, where the API has subtypes. */
  subtype?: (name: string) => ts.Type | undefined;
}

/** The type of a field, or `undefined` if the type has no such field. */
export function field(
  checker: ts.TypeChecker,
  type: ts.Type | undefined,
  name: string,
): ts.Type | undefined {
  const symbol = type && checker.getPropertyOfType(checker.getNonNullableType(type), name);
  const found = symbol && checker.getTypeOfSymbol(symbol);
  return found && !(checker.getNonNullableType(found).flags & ts.TypeFlags.Never)
    ? found
    : undefined;
}

/** Each way in which `value` departs from `type`. `at` is its place, such as `reply.user`. */
export function departures(value: Json, type: ts.Type, at: string, rules: Rules): string[] {
  const { checker } = rules;
  const flags = ts.TypeFlags;
  // The services send null for what is absent, which their descriptions often do not say.
  if (type.flags & (flags.Any | flags.Unknown) || (value === null && !rules.needsRequired)) {
    return [];
  }
  if (type.isUnion()) {
    const members = type.types.filter((member) => !(member.flags & flags.Undefined));
    const each = members.map((member) => departures(value, member, at, rules));
    const isNear = (found: string[]) => !found[0]?.startsWith(`${at} `);
    const nearest = each.filter(isNear).sort((a, b) => a.length - b.length)[0];
    return nearest ?? [`${at} cannot be ${JSON.stringify(value)}`];
  }
  if (Array.isArray(value)) {
    const item = checker.isArrayLikeType(type) && type.getNumberIndexType();
    return item
      ? value.flatMap((one) => departures(one, item, `${at}[]`, rules))
      : [`${at} is a list`];
  }
  if (value !== null && typeof value === "object") {
    const isObject = type.flags & (flags.Object | flags.Intersection);
    return isObject && !checker.isArrayLikeType(type)
      ? ofObject(value, type, at, rules)
      : [`${at} is an object`];
  }
  return isScalarOf(value, type) ? [] : [`${at} cannot be ${JSON.stringify(value)}`];
}

/**
 * Checks an object's fields. If the type names fields, any other field is reported, even if the
 * description would allow it.
 */
function ofObject(
  value: { [name: string]: Json },
  declared: ts.Type,
  at: string,
  rules: Rules,
): string[] {
  const { checker, subtype } = rules;
  const named = typeof value.type === "string" ? subtype?.(value.type) : undefined;
  const types = named ? [declared, named] : [declared];
  const fields = checker.getPropertiesOfType(declared);
  if (fields.length === 0) {
    return [];
  }
  const isMissing = (symbol: ts.Symbol) =>
    rules.needsRequired && !(symbol.flags & ts.SymbolFlags.Optional) && !(symbol.name in value);
  const ofField = ([name, inner]: [string, Json]): string[] => {
    const type = types.map((type) => field(checker, type, name)).find(Boolean);
    return type ? departures(inner, type, `${at}.${name}`, rules) : [`${at}.${name} is unknown`];
  };
  const isChecked = (name: string) => !(subtype && name === "type");
  return [
    ...fields
      .filter((symbol) => isMissing(symbol) && isChecked(symbol.name))
      .map((symbol) => `${at}.${symbol.name} is missing`),
    ...Object.entries(value)
      .filter(([name]) => isChecked(name))
      .flatMap(ofField),
  ];
}

/**
 * Whether a scalar fits the type. Azure DevOps sends an enum member by name, and a date as text.
 */
function isScalarOf(value: null | boolean | number | string, type: ts.Type): boolean {
  const flags = ts.TypeFlags;
  if (type.flags & flags.EnumLiteral && typeof value === "string") {
    return type.symbol.name.toLowerCase() === value.toLowerCase();
  }
  if (type.isStringLiteral() || type.isNumberLiteral()) {
    return type.value === value;
  }
  switch (typeof value) {
    case "string":
      return type.getSymbol()?.name === "Date"
        ? !Number.isNaN(Date.parse(value))
        : Boolean(type.flags & flags.String);
    case "number":
      return Boolean(type.flags & flags.Number);
    case "boolean":
      return Boolean(type.flags & flags.BooleanLike);
    default:
      return Boolean(type.flags & flags.Null);
  }
}
