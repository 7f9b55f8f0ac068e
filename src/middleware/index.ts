/** @module responses-client/middleware */

export { type Budget, type BudgetOptions, budget } from './budget.ts';
export { costOf, type Price } from './cost.ts';
export { fallback, type Spare } from './fallback.ts';
