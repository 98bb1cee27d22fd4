"""How states follow each other: dense matrices, context trees and MTD."""
