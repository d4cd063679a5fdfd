// Modules that build.js provides.

declare module "editlock:glue" {
  export class Core {
    constructor(host: object, settings?: object);
    call(name: string, value?: unknown): void;
    free(): void;
  }
  export function covers(entry: string, resource: string): boolean;
  export function instantiate(): Promise<void>;
}

declare module "editlock:languages" {
  export const english: Record<string, string>;
  export const languages: Record<string, () => Promise<{ default: Record<string, string> }>>;
}

declare module "editlock:style" {
  const css: string;
  export default css;
}
